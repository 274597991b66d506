// Random writes of every kind, to both layouts, with tags, forks and merges, against plain vectors.

#include "tests/unit/storage/model.h"

#include <array>
#include <set>

#include "core/tensor/cursors.h"
#include "tests/support/catch.h"

namespace eindb::test {
namespace {

void check_entries(const SparseTensor& tensor, const Numbers& values) {
    Index previous = -1;
    Index count = 0;
    for (auto cursor = sparse::scan_all(tensor); const auto batch = cursor->next();) {
        const std::vector<Index> offsets = sparse::offsets_of(*batch, {ModelTensor::columns, 1});
        for (Index i = 0; i < batch->count(); previous = offsets[i++], ++count) {
            if (offsets[i] <= previous || batch->values.data<std::int64_t>()[i] == 0)
                FAIL(offsets[i]);
        }
    }
    REQUIRE(count == std::ssize(values) - std::count(values.begin(), values.end(), 0));
    REQUIRE(tensor.known_count() == count);
}

/// The past is either gone or right, and a `block` chain keeps what it has not been told to prune.
void check_past(Rig& rig, const Model& model, std::uint64_t commit) {
    for (const auto& [name, tensor] : model) {
        Numbers found;
        const std::string failure =
            failure_of([&, key = name] { found = rig.get(key, {.commit = commit}); });
        INFO(failure);
        REQUIRE((failure.starts_with("version_gone") || found == tensor.values));
    }
}

/// A `block` tensor that an import has left out is still there at the commit before.
void check_those_left_out(Rig& rig, const Model& before, const Model& after, std::uint64_t commit) {
    rig.db->reclaim();
    for (const auto& [name, tensor] : before) {
        if (tensor.chain == Chain::block && !after.contains(name))
            REQUIRE(rig.get(name, {.commit = commit}) == tensor.values);
    }
}

ModelStep::Kind any_kind(std::mt19937_64& random) {
    using enum ModelStep::Kind;
    constexpr std::array others{
        replacing_import, prune, tag, drop_tag, fork, fork, merge, merge, merge, merge, unfork};
    return random() % 3 == 0 ? others.at(random() % others.size()) : writes;
}

void follow_model(std::uint64_t seed, int steps) {
    Rig rig(Rig::tiny_blocks);
    rig.open();
    std::mt19937_64 random(seed);
    ModelDatabase model;
    // By commit.
    std::vector<Model> history{{}};
    std::set<ModelStep::Kind> kinds;
    std::optional<storage::SnapshotInfo> snapshot;

    for (int step = 1; step <= steps; ++step) {
        CAPTURE(seed, step);
        const ModelStep next(model, random, step == 1 ? ModelStep::Kind::writes : any_kind(random));
        kinds.insert(next.kind);
        // Only a merge or a pruning may find nothing to do.
        if (const auto commit = rig.write(next).commit) {
            REQUIRE(commit == history.size());
            history.push_back(next.after.tensors);
        } else {
            REQUIRE((next.kind == ModelStep::Kind::merge || next.kind == ModelStep::Kind::prune));
        }
        if (next.kind == ModelStep::Kind::replacing_import)
            check_those_left_out(rig, model.tensors, next.after.tensors, history.size() - 2);
        model = next.after;

        if (step % 2 == 0) rig.disk->become_tight();
        if (random() % 5 == 0) rig.db->reclaim();
        if (random() % 20 == 0) {
            rig.cut_power_and_open(seed);
            snapshot.reset();
        }
        if (random() % 10 == 0) {
            if (snapshot) {
                REQUIRE(model_of(*rig.db->read({.commit = snapshot->commit})) ==
                        history[snapshot->commit]);
                rig.db->end_snapshot(snapshot->id);
            }
            snapshot = rig.db->create_snapshot(std::chrono::hours(1));
        }
        const std::uint64_t past =
            history.size() - 1 - random() % std::min<std::size_t>(history.size() - 1, 12);
        check_past(rig, history[past], past);
        REQUIRE(ModelDatabase::of(*rig.db) == model);
    }
    if (steps >= 250) REQUIRE(kinds.size() == 8);
    const auto transaction = rig.db->read({});
    for (const auto& [name, tensor] : history.back()) {
        transaction->verify(name);
        if (tensor.layout == Layout::sparse) {
            check_entries(*sparse_view(transaction->read(name, {})), tensor.values);
        }
    }
}

}  // namespace

TEST_CASE("random writes match a model across restarts, snapshots and reclaiming") {
    follow_model(1, 250);
}

TEST_CASE("many more random writes match a model", "[.full]") {
    for (std::uint64_t seed = 2; seed < 10; ++seed) follow_model(seed, 1000);
}

TEST_CASE("random upserts and deletes match a map across page splits, merges and restarts") {
    constexpr Index extent = Index{1} << 62U;
    Rig rig(Rig::tiny_blocks);
    rig.open().write([](Transaction& transaction) {
        transaction.create_zeros("s", {DType::int64, {extent, extent, 3}, Layout::sparse}, {});
    });
    std::mt19937_64 random(7);
    std::map<Coordinate, std::int64_t> model;

    for (int step = 0; step < 120; ++step) {
        CAPTURE(step);
        // It grows to dozens of pages, and then shrinks to nothing.
        std::map<Coordinate, std::int64_t> edits;
        for (std::uint64_t left = 1 + random() % 120; step < 60 && left > 0; --left) {
            const Index row = static_cast<Index>(random() % 40) << (random() % 2 * 56);
            edits[{row, static_cast<Index>(random() >> (2 + random() % 62)), 1}] = 1 + step;
        }
        for (const auto& [coordinate, value] : model) {
            if (step == 119 || random() % (step < 60 ? 200 : 12) == 0) edits[coordinate] = 0;
        }
        if (edits.empty()) continue;

        const Entries entries = Entries::allocate(DType::int64, 3, std::ssize(edits));
        Index position = 0;
        for (const auto& [coordinate, value] : edits) {
            for (std::size_t axis = 0; axis < 3; ++axis)
                entries.mutable_axis(axis)[position] = coordinate[axis];
            entries.values.mutable_data<std::int64_t>()[position++] = value;
            model[coordinate] = value;
            if (value == 0) model.erase(coordinate);
        }
        rig.write([&](Transaction& transaction) {
            transaction.write_entries("s", *sparse::one_batch(entries), WriteOp::set);
        });
        if (step % 7 == 0) rig.db->reclaim();
        if (step % 15 == 0) rig.open();

        const Range rows = step % 2 == 0 ? Range{0, extent} : Range{step % 30, 4, 3};
        std::vector<std::pair<const Coordinate, std::int64_t>> found;
        const auto cursor =
            sparse_view(rig.db->read({})->read("s", {}))->scan({rows, {0, extent}, {0, 3}});
        while (const auto batch = cursor->next()) {
            for (Index i = 0; i < batch->count(); ++i) {
                found.emplace_back(sparse::coordinate_at(*batch, i),
                                   batch->values.data<std::int64_t>()[i]);
            }
        }
        auto expected = model;
        std::erase_if(expected, [&](const auto& entry) { return !rows.contains(entry.first[0]); });
        REQUIRE(std::equal(found.begin(), found.end(), expected.begin(), expected.end()));
    }
    CHECK(rig.db->read({})->info("s", {}).stored_bytes == 0);
}

TEST_CASE("random writes match a model while other work holds all the working memory") {
    const auto hog = Reservation::attempt(Reservation::capacity() - Reservation::claimed());
    REQUIRE(hog);
    follow_model(11, 120);
}

}  // namespace eindb::test
