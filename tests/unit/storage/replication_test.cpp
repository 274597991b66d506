// The stream of changes: a replica always holds a whole commit of its source.

#include <optional>

#include "tests/support/catch.h"
#include "tests/unit/storage/model.h"

namespace eindb::test {
namespace {

using storage::StreamPosition;

struct Replica : Rig {
    Replica() : Rig(tiny_blocks) { options.is_replica = true; }
};

StreamPosition position(const Rig& rig) { return rig.db->replication().position(); }

std::string drained(storage::ChangeStream& stream) {
    std::string bytes;
    for (auto piece = stream.next(); !piece.empty(); piece = stream.next())
        bytes += storage::text_of(piece);
    return bytes;
}

std::unique_ptr<storage::ChangeStream> stream_for(const Rig& source, const Rig& replica) {
    // This settles a landing that a fault has cut short.
    replica.db->replication().apply();
    return source.db->replication().changes_since(position(replica),
                                                  replica.db->replication().bookmark());
}

void apply_stream(const Rig& replica, std::string_view bytes, std::size_t piece = 1000) {
    const auto applier = replica.db->replication().apply();
    for (std::size_t at = 0; at < bytes.size(); at += piece)
        applier->write(storage::bytes_of(bytes.substr(at, piece)));
    applier->finish();
}

/// Returns the stream's length.
std::size_t ship(const Rig& source, const Rig& replica) {
    const std::string bytes = drained(*stream_for(source, replica));
    apply_stream(replica, bytes);
    return bytes.size();
}

/// The numbers, commits, times and hashes of every kept version, which are verified on the way.
std::string histories(const Rig& rig) {
    std::string text;
    const auto view = rig.db->read({});
    for (const std::string& name : view->names("")) {
        view->verify(name);
        for (const storage::VersionInfo& each : view->history(name, {}, SIZE_MAX).versions) {
            text += fmt::format("{} {} {} {} {}\n", name, each.version, each.commit,
                                each.unix_microseconds, each.hash.value_or(""));
        }
    }
    return text;
}

/// A leader under a random workload, which remembers what each of its commits held.
class Leader : public Rig {
public:
    explicit Leader(std::uint64_t seed) : Rig(tiny_blocks), random_(seed) { open(); }

    bool chance(std::uint64_t one_in) { return random_() % one_in == 0; }

    void step() {
        if (chance(3)) db->reclaim();
        if (chance(12)) {
            snapshot_.reset();
            open();
        }
        if (chance(6)) {
            if (snapshot_) db->end_snapshot(snapshot_->id);
            snapshot_ = db->create_snapshot(storage::Seconds(3600));
        }
        if (snapshot_ && chance(5)) return use_snapshot();
        const auto kind = chance(2) ? ModelStep::Kind::writes
                                    : static_cast<ModelStep::Kind>(random_() % kinds_of_step);
        const ModelStep step(states_.rbegin()->second, random_, kind);
        write(step);
        states_[position(*this).commit] = step.after;
    }

    /// The replica's present, its tags and its forks are whole, and its past is right or gone.
    void check(const Rig& replica) {
        const std::uint64_t commit = position(replica).commit;
        REQUIRE(ModelDatabase::of(*replica.db) == states_.at(commit));

        for (std::uint64_t past = commit - std::min<std::uint64_t>(commit, 6); past < commit;
             ++past) {
            for (const auto& item : states_.at(past).tensors) {
                std::optional<Numbers> found;
                const std::string failure =
                    failure_of([&] { found = replica.get(item.first, {.commit = past}); });
                CAPTURE(item.first, past, failure);
                REQUIRE((found == item.second.values || failure.starts_with("version_gone")));
            }
        }
    }

    void check_level(const Rig& replica) {
        REQUIRE(position(replica) == position(*this));
        check(replica);
        REQUIRE(histories(replica) == histories(*this));
        if (snapshot_) check_commit(replica, snapshot_->commit);
    }

    void check_commit(const Rig& replica, std::uint64_t commit) const {
        REQUIRE(model_of(*replica.db->read({.commit = commit})) == states_.at(commit).tensors);
    }

private:
    static constexpr int kinds_of_step = static_cast<int>(ModelStep::Kind::unfork) + 1;

    /// Brings back, or keeps for good, what nothing but the snapshot may have kept so far.
    void use_snapshot() {
        const When then{.commit = snapshot_.value().commit};
        const bool is_revert = chance(2);
        write([&](Transaction& transaction) {
            if (is_revert) {
                transaction.revert("a/", then);
            } else if (!states_.rbegin()->second.tags.contains("kept")) {
                transaction.create_tag("kept", "a/", then);
            } else {
                transaction.drop_tag("kept");
            }
        });
        states_[position(*this).commit] = ModelDatabase::of(*db);
    }

    std::mt19937_64 random_;
    std::map<std::uint64_t, ModelDatabase> states_{{0, {}}};
    std::optional<storage::SnapshotInfo> snapshot_;
};

/// A replica of the leader, and a second that changes between following the two.
void follow_workload(std::uint64_t seed, int steps) {
    CAPTURE(seed);
    Leader leader(seed);
    Replica first;
    Replica second;
    // Only the first is likely to need its inbox.
    second.options.segment_bytes *= 64;
    first.open();
    second.open();
    std::optional<storage::SnapshotInfo> own_snapshot;

    for (int step = 0; step < steps; ++step) {
        CAPTURE(step);
        leader.step();
        if (leader.chance(2)) continue;
        Replica& replica = leader.chance(2) ? first : second;
        const bool is_relayed = &replica == &second && leader.chance(2) &&
                                position(first).commit >= position(second).commit;
        if (!is_relayed && leader.chance(4)) {
            const std::string bytes = drained(*stream_for(leader, replica));
            const std::string failure =
                failure_of([&] { apply_stream(replica, bytes.substr(0, bytes.size() * 3 / 4)); });
            REQUIRE(mentions(failure, "cut short"));
        } else if (is_relayed) {
            ship(first, second);
        } else {
            ship(leader, replica);
            leader.check_level(replica);
        }
        if (leader.chance(2)) replica.db->reclaim();
        leader.check(replica);

        if (own_snapshot) leader.check_commit(first, own_snapshot->commit);
        if (leader.chance(8)) {
            if (own_snapshot) first.db->end_snapshot(own_snapshot->id);
            own_snapshot = first.db->create_snapshot(storage::Seconds(3600));
        }
        if (leader.chance(12)) {
            if (&replica == &first) own_snapshot.reset();
            replica.cut_power_and_open(step);
        }
    }

    leader.open();
    remove_everything(*leader.db);
    for (Rig* replica : {&first.open(), &second.open()}) {
        ship(leader, *replica);
        replica->db->reclaim();
        REQUIRE(replica->disk->bytes("/data/segments/") == 0);
    }
}

/// The streams of a workload, each from the end of the one before.
struct Recording {
    explicit Recording(std::uint64_t seed) : leader(seed) {
        for (StreamPosition from; streams.size() < 6; from = position(leader)) {
            for (int step = 0; step < 4; ++step) leader.step();
            streams[from.commit] = drained(*leader.db->replication().changes_since(from));
        }
    }

    /// Applies what the replica lacks, until a stream fails. Returns the last commit that landed.
    std::uint64_t play(Rig& replica) const {
        std::uint64_t landed = 0;
        const std::string failure = failure_of([&] {
            replica.open();
            while (streams.contains(landed = position(replica).commit)) {
                apply_stream(replica, streams.at(landed));
                landed = position(replica).commit;
                replica.db->reclaim();
            }
        });
        INFO(failure);
        REQUIRE_FALSE(failure.starts_with("corrupt_data"));
        return landed;
    }

    Leader leader;
    std::map<std::uint64_t, std::string> streams;
};

void sweep_applying(std::uint64_t seed, std::uint64_t stride) {
    using Fault = FragileDisk::Fault;
    Recording recording(seed);
    std::uint64_t calls = 0;
    {
        Replica replica;
        REQUIRE(recording.play(replica) == position(recording.leader).commit);
        calls = replica.disk->calls();
    }
    for (const Fault fault : {Fault::power_cut, Fault::io_error, Fault::no_space}) {
        for (std::uint64_t call = static_cast<int>(fault) % stride; call < calls; call += stride) {
            CAPTURE(seed, fault, call);
            Replica replica;
            // Some streams then fit in one batch.
            if (call % 2 == 0) replica.options.segment_bytes *= 4;
            replica.disk->fail_at(call, fault);
            const std::uint64_t landed = recording.play(replica);
            if (replica.db) recording.leader.check(replica);

            // A third of the time, it is promoted first.
            replica.options.is_replica = call % 3 != 0;
            replica.cut_power_and_open(call);
            REQUIRE(position(replica).commit >= landed);
            recording.leader.check(replica);
            if (replica.options.is_replica) {
                recording.play(replica);
                REQUIRE(histories(replica) == histories(recording.leader));
            }

            replica.options.is_replica = false;
            remove_everything(*replica.open().db);
            replica.db->reclaim();
            REQUIRE(replica.disk->bytes("/data/segments/") == 0);
        }
    }
}

/// A leader with `x`, 100 blocks that do not compress, and a replica that has it.
struct Pair {
    static constexpr Index elements = 100 * Rig::tiny_blocks / 8;
    static constexpr std::size_t x_bytes = elements * 8;

    explicit Pair(Chain chain = Chain::sync) {
        leader.open().put("x", vector_of(noise(elements)), chain);
        ship(leader, replica.open());
    }

    Rig leader{Rig::tiny_blocks};
    Replica replica;
};

}  // namespace

TEST_CASE("replicas follow a random workload") { follow_workload(1, 60); }

TEST_CASE("replicas follow many random workloads", "[.full]") {
    follow_workload(GENERATE(range(2, 40)), 150);
}

TEST_CASE("applying survives a fault at a sample of the calls") { sweep_applying(1, 59); }

TEST_CASE("applying survives a fault at every call", "[.full]") {
    sweep_applying(GENERATE(1, 2), 1);
}

TEST_CASE("a small write costs a stream a few rows, however large the tensor") {
    Pair pair;
    pair.leader.write([](Transaction& transaction) { set_element(transaction, "x", 7, 1); });
    const std::uint64_t rows_before = pair.leader.db->statistics().catalog_rows_read;
    CHECK(ship(pair.leader, pair.replica) < 1000);
    CHECK(pair.leader.db->statistics().catalog_rows_read - rows_before < 10);
    CHECK(pair.replica.get("x")[7] == 1);
}

TEST_CASE("blocks that a replica has are not sent again") {
    Pair pair(Chain::block);
    const bool restarts = GENERATE(false, true);
    const auto ships_no_blocks = [&](const storage::Session::Body& body) {
        pair.leader.write(body);
        if (restarts) pair.leader.open();
        return ship(pair.leader, pair.replica) < Pair::x_bytes / 10;
    };
    CHECK(ships_no_blocks([](Transaction& t) { t.put("copy", t.read("x", {}), {}); }));
    CHECK(
        ships_no_blocks([](Transaction& t) { t.put("x", vector_of(noise(Pair::elements)), {}); }));
    CHECK(ships_no_blocks([](Transaction& t) { t.drop("copy", true); }));
    CHECK(ships_no_blocks([](Transaction& t) { t.put("x", vector_of({1}), {}); }));
    CHECK(ships_no_blocks([](Transaction& t) { t.revert("x", {.commit = 1}); }));
    CHECK(pair.replica.get("x") == noise(Pair::elements));

    Replica fresh;
    CHECK(ship(pair.leader, fresh.open()) < Pair::x_bytes * 5 / 4);
    CHECK(histories(fresh) == histories(pair.leader));
}

TEST_CASE("a block that became zeros does so at a replica, though the leader has swept its rows") {
    Pair pair;
    pair.leader.write([](Transaction& transaction) {
        transaction.write("x", {{0, 1024}}, vector_of(Numbers(1024)), WriteOp::set);
    });
    pair.leader.db->reclaim();
    if (GENERATE(false, true)) pair.leader.open();
    ship(pair.leader, pair.replica);
    Numbers expected = noise(Pair::elements);
    std::fill_n(expected.begin(), 1024, 0);
    CHECK(pair.replica.get("x") == expected);
}

TEST_CASE("a replica verifies its chain across a block that became zeros and was pruned") {
    Pair pair(Chain::block);
    pair.replica.db->create_snapshot(storage::Seconds(3600));
    pair.leader.put("other", vector_of({1}));
    pair.leader.write([](Transaction& transaction) {
        transaction.write("x", {{0, 1024}}, vector_of(Numbers(1024)), WriteOp::set);
    });
    pair.leader.write([](Transaction& transaction) { transaction.prune("x", 2); });
    pair.leader.db->reclaim();
    ship(pair.leader.open(), pair.replica);
    CHECK(pair.replica.db->read({})->verify("x").versions == 2);
}

TEST_CASE("a stream keeps what it has to send, and nothing that is written later") {
    Rig leader(Rig::tiny_blocks);
    Replica replica;
    leader.open().put("x", vector_of(noise(Pair::elements)));
    auto stream = stream_for(leader, replica.open());
    for (std::uint64_t seed = 2; seed < 8; ++seed) {
        leader.put("x", vector_of(noise(Pair::elements, seed)));
        leader.db->reclaim();
    }
    CHECK(leader.disk->bytes("/data/segments/") < 2.5 * Pair::x_bytes);
    apply_stream(replica, drained(*stream));
    CHECK(replica.get("x") == noise(Pair::elements));

    stream.reset();
    leader.db->reclaim();
    CHECK(leader.disk->bytes("/data/segments/") < 1.5 * Pair::x_bytes);
}

TEST_CASE("a replica's readers keep what they read, and it is freed after them") {
    Pair pair;
    TensorPtr held = pair.replica.db->read({})->read("x", {});
    pair.leader.put("x", vector_of({1}));
    ship(pair.leader, pair.replica);
    pair.replica.db->reclaim();
    CHECK(numbers_in(held) == noise(Pair::elements));
    held.reset();
    pair.replica.db->reclaim();
    CHECK(pair.replica.disk->bytes("/data/segments/") == 0);
}

TEST_CASE("a stream that broke off is resumed, also after both ends restart") {
    Rig leader(Rig::tiny_blocks);
    Replica replica;
    leader.open().put("x", vector_of(noise(4 * Pair::elements)));
    const std::string whole = drained(*stream_for(leader, replica.open()));
    failure_of([&] { apply_stream(replica, whole.substr(0, whole.size() * 9 / 10)); });
    CHECK(replica.db->read({})->names("").empty());

    replica.cut_power_and_open(1);
    leader.open().write([](Transaction& transaction) { set_element(transaction, "x", 0, 5); });
    CHECK(ship(leader, replica) < whole.size() / 3);
    CHECK(replica.get("x") == leader.get("x"));
}

TEST_CASE("the blocks of a stream that broke off are not taken for those of another history") {
    // Both leaders, and the replica, put their first blocks at the same addresses.
    Rig lost(Rig::tiny_blocks);
    Rig leader(Rig::tiny_blocks);
    Replica replica;
    lost.open().put("x", vector_of(noise(4 * Pair::elements, 1)));
    leader.open().put("x", vector_of(noise(4 * Pair::elements, 2)));
    const std::string whole = drained(*stream_for(lost, replica.open()));
    failure_of([&] { apply_stream(replica, whole.substr(0, whole.size() * 9 / 10)); });
    REQUIRE(replica.db->replication().bookmark());

    ship(leader, replica.open());
    CHECK(replica.get("x") == noise(4 * Pair::elements, 2));
}

TEST_CASE("a copy that has freed what a snapshot kept refuses a stream that needs it") {
    Pair pair;
    const When then{.commit = pair.leader.db->create_snapshot(storage::Seconds(3600)).commit};
    pair.leader.put("x", vector_of({1}));
    ship(pair.leader, pair.replica);

    pair.replica.options.is_replica = false;
    pair.replica.open().db->reclaim();
    pair.replica.options.is_replica = true;
    if (GENERATE(false, true)) {
        pair.leader.write([&](Transaction& t) { t.create_tag("kept", "x", then); });
    } else {
        pair.leader.write([&](Transaction& t) { t.revert("x", then); });
    }
    CHECK(mentions(failure_of([&] { ship(pair.leader, pair.replica.open()); }), "has freed"));
    CHECK(position(pair.replica).commit == 2);
}

TEST_CASE("a stream with any byte changed, lost or added is refused") {
    Rig leader(Rig::tiny_blocks);
    Replica replica;
    leader.open().put("dense", vector_of(noise(100)));
    leader.put("sparse", vector_of({0, 3}, Layout::sparse));
    const std::string bytes = drained(*stream_for(leader, replica.open()));
    for (std::size_t at = 0; at < bytes.size(); at += 7) {
        CAPTURE(at);
        std::string changed = bytes;
        changed[at] ^= 1;
        for (const std::string& bad : {changed, bytes.substr(0, at), bytes + bytes[at]})
            REQUIRE(failure_of([&] { apply_stream(replica, bad); }).starts_with("corrupt_data"));
    }
    CHECK(position(replica) == StreamPosition());
    apply_stream(replica, bytes, 1);
    CHECK(histories(replica) == histories(leader));
    CHECK(failure_of([&] { apply_stream(replica, bytes); }).starts_with("conflict"));
}

TEST_CASE("histories that have parted are told apart") {
    Pair pair;
    const auto refusal = [](const Rig& source, const Rig& copy) {
        return failure_of([&] { source.db->replication().check_history(position(copy)); });
    };
    CHECK(failure_of([&] { pair.replica.put("y", vector_of({1})); }).starts_with("forbidden"));

    Rig stranger(Rig::tiny_blocks);
    CHECK(mentions(refusal(stranger.open(), pair.replica), "its source is empty"));
    stranger.put("x", vector_of({1}));
    CHECK(mentions(refusal(stranger, pair.replica), "another database"));

    Rig& promoted = pair.replica;
    promoted.options.is_replica = false;
    promoted.open().put("y", vector_of({1}));
    CHECK(refusal(promoted, pair.leader) == "no error");
    CHECK(mentions(refusal(pair.leader, promoted), "its source only at commit 1"));
    pair.leader.put("y", vector_of({2}));
    CHECK(mentions(refusal(promoted, pair.leader), "each has a commit 2 of its own"));
}

TEST_CASE("an old leader follows its promoted replica without being sent its own blocks") {
    Pair pair;
    pair.replica.options.is_replica = false;
    pair.leader.options.is_replica = true;
    pair.replica.open().write([](Transaction& t) { t.put("y", t.read("x", {}), {}); });
    CHECK(ship(pair.replica, pair.leader.open()) < Pair::x_bytes / 10);
    CHECK(pair.leader.get("y") == noise(Pair::elements));
}

TEST_CASE("a folder of format 1 is followed, from nothing and from a copy") {
    Rig leader(Rig::tiny_blocks);
    Replica replica;
    leader.copy_folder(EINDB_TEST_DATA "/format-1").open();
    if (GENERATE(false, true)) replica.copy_folder(EINDB_TEST_DATA "/format-1");
    ship(leader, replica.open());
    leader.write([](Transaction& t) { t.put("copy", t.read("dense/sync", {}), {}); });
    ship(leader.open(), replica);
    CHECK(histories(replica) == histories(leader));
    CHECK(position(replica.open()) == position(leader));
}

}  // namespace eindb::test
