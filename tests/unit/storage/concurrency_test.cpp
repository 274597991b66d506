#include <algorithm>
#include <future>
#include <random>

#include "tests/support/catch.h"
#include "tests/unit/storage/rig.h"

namespace eindb::test {
namespace {

using Cell = std::pair<std::string, Index>;
using Cells = std::vector<std::pair<Cell, std::int64_t>>;

/// A transaction that took effect: a writer at its commit, or a reader just after the one it saw.
struct Event {
    std::uint64_t commit = 0;
    Cells reads;
    Cells writes;
};

template <class Work>
void on_threads(int count, const Work& work) {
    std::vector<std::future<void>> threads;
    threads.reserve(count);
    for (int thread = 0; thread < count; ++thread)
        threads.push_back(std::async(std::launch::async, work, thread));
    for (std::future<void>& thread : threads) thread.get();
}

/// Reads three cells and writes a mix of them to two others. The cells crowd into a few blocks.
void shuffle_cells(Transaction& transaction, std::uint64_t seed, bool writes, Event& event) {
    std::mt19937_64 random(seed);
    const auto any_cell = [&] {
        return Cell{std::string(1, "dbs"[random() % 3]), static_cast<Index>(random() % 12 * 100)};
    };
    event = {};
    std::int64_t mix = 0;
    for (int i = 0; i < 3; ++i) {
        const Cell cell = any_cell();
        mix = mix * 31 +
              event.reads.emplace_back(cell, element(transaction, cell.first, cell.second)).second;
    }
    for (int i = 1; writes && i <= 2; ++i) {
        // With so few values, many writes change nothing, and a seventh delete a sparse entry.
        const auto& [cell, value] = event.writes.emplace_back(any_cell(), (mix + i) % 7);
        set_element(transaction, cell.first, cell.second, value);
    }
}

std::optional<Event> run_any_kind(storage::Database& db, std::uint64_t seed) {
    Event event;
    const auto body = [&](Transaction& transaction) {
        shuffle_cells(transaction, seed, true, event);
    };
    if (seed % 4 == 0) {
        const auto transaction = db.read({});
        shuffle_cells(*transaction, seed, false, event);
        event.commit = transaction->snapshot();
    } else if (seed % 4 == 1) {
        const std::string id = db.begin({});
        db.join(id)->write({}, body);
        const std::string failure = failure_of([&] { event.commit = *db.commit(id, {}).commit; });
        if (failure.starts_with("conflict")) return std::nullopt;
        ensure(failure == "no error", failure);
    } else {
        event.commit = *db.write({}, body).commit;
    }
    return event;
}

std::string commit_failure(Rig& rig, const storage::Session::Body& ours,
                           const storage::Session::Body& theirs) {
    const std::string id = rig.db->begin({});
    rig.db->join(id)->write({}, ours);
    rig.write(theirs);
    return failure_of([&] { rig.db->commit(id, {}); });
}

}  // namespace

TEST_CASE("a random concurrent history matches a serial model") {
    Rig rig(Rig::tiny_blocks);
    rig.options.reclaim_interval = std::chrono::milliseconds(5);
    std::map<std::string, Numbers> model{
        {"d", Numbers(1200, 1)}, {"b", Numbers(1200, 2)}, {"s", Numbers(1200, 3)}};
    rig.open().put("d", vector_of(model["d"]));
    rig.put("b", vector_of(model["b"]), Chain::block);
    rig.put("s", vector_of(model["s"], Layout::sparse));

    std::mutex mutex;
    std::vector<Event> events;
    on_threads(8, [&](int thread) {
        for (int turn = 0; turn < 100; ++turn) {
            const std::optional<Event> event = run_any_kind(*rig.db, thread * 1000 + turn);
            const std::lock_guard lock(mutex);
            if (event) events.push_back(*event);
        }
    });

    std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
        return std::pair(a.commit, a.writes.empty()) < std::pair(b.commit, b.writes.empty());
    });
    REQUIRE(events.size() >= 600);
    for (const Event& event : events) {
        CAPTURE(event.commit);
        for (const auto& [cell, value] : event.reads)
            REQUIRE(model[cell.first][cell.second] == value);
        for (const auto& [cell, value] : event.writes) model[cell.first][cell.second] = value;
    }
    rig.cut_power_and_open(1);
    for (const auto& [name, values] : model) CHECK(rig.get(name) == values);
    CHECK(rig.db->read({})->verify("b").hashes > 100);
}

TEST_CASE("reruns that need a new name each time all finish") {
    Rig rig(Rig::tiny_blocks);
    rig.open().put("next", vector_of({0}));
    on_threads(6, [&](int) {
        for (int turn = 0; turn < 20; ++turn) {
            rig.write([](Transaction& transaction) {
                const std::int64_t next = element(transaction, "next", 0);
                transaction.create_zeros(fmt::format("job/{}", next), {}, {});
                set_element(transaction, "next", 0, next + 1);
            });
        }
    });
    CHECK(rig.db->read({})->names("job/").size() == 120);
}

TEST_CASE("parallel requests of one transaction all land, at its commit") {
    const Layout layout = GENERATE(Layout::dense, Layout::sparse);
    Rig rig(Rig::tiny_blocks);
    const std::string id = rig.open().db->begin({});
    rig.db->join(id)->write({}, [&](Transaction& transaction) {
        transaction.create_zeros("x", {DType::int64, {2400}, layout}, {});
        transaction.put("n", vector_of({0}), {});
    });
    on_threads(8, [&](int thread) {
        Numbers values(300);
        for (Index i = 0; i < 300; ++i) values[i] = 1 + thread + 8 * i;
        rig.db->join(id)->write({}, [&](Transaction& transaction) {
            transaction.write("x", {{thread, 300, 8}}, vector_of(values), WriteOp::set);
        });
        rig.db->join(id)->write({}, [&](Transaction& transaction) {
            transaction.write("n", {{0, 1}}, vector_of({1}), WriteOp::add);
        });
    });
    CHECK(rig.db->read({})->names("").empty());
    CHECK(rig.db->commit(id, {}).find("x")->version == 1);
    CHECK(rig.get("x") == counting(2400));
    CHECK(rig.get("n") == Numbers{8});
}

TEST_CASE("conflicts are by element, name and prefix") {
    const Layout layout = GENERATE(Layout::dense, Layout::sparse);
    Rig rig(Rig::tiny_blocks);
    rig.open().put("x", vector_of({1, 2, 3}, layout), Chain::block);
    const auto setting = [](Index index, std::int64_t value) {
        return [=](Transaction& transaction) { set_element(transaction, "x", index, value); };
    };

    SECTION("neighbours are merged") {
        CHECK(commit_failure(rig, setting(0, 0), setting(1, 20)) == "no error");
        CHECK(rig.get("x") == Numbers{0, 20, 3});
        CHECK(rig.db->read({})->verify("x").hashes == 3);
    }
    SECTION("a write that changes nothing still counts") {
        CHECK(mentions(commit_failure(rig, setting(0, 1), setting(0, 10)), "'x' was changed"));
    }
    SECTION("write skew") {
        const auto copying = [](Transaction& transaction) {
            set_element(transaction, "x", 0, element(transaction, "x", 1));
        };
        CHECK(commit_failure(rig, copying, setting(1, 20)).starts_with("conflict"));
        CHECK(rig.get("x") == Numbers{1, 20, 3});
    }
    SECTION("a name that appears in a listing") {
        const auto listing = [](Transaction& transaction) {
            set_element(transaction, "x", 0, std::ssize(transaction.names("y")));
        };
        const auto creating = [](Transaction& transaction) {
            transaction.create_zeros("y1", {}, {});
        };
        CHECK(mentions(commit_failure(rig, listing, creating), "names that start with 'y'"));
    }
    SECTION("a precondition") {
        const auto guarded = [](Transaction& transaction) {
            set_element(transaction, "x", 0, *transaction.find_exact("x")->commit);
        };
        CHECK(mentions(commit_failure(rig, guarded, setting(2, 30)), "'x' was written"));
    }
    SECTION("a rename and an append carry another's write along") {
        const auto moving = [](Transaction& transaction) {
            transaction.rename("x", "y");
            transaction.append("y", vector_of({4}), {});
        };
        CHECK(commit_failure(rig, moving, setting(2, 30)) == "no error");
        CHECK(rig.get("y") == Numbers{1, 2, 30, 4});
        CHECK(rig.get("y", {.version = 2}) == Numbers{1, 2, 30});
    }
}

TEST_CASE("documents are durable, transactional, and no tensors") {
    Rig rig(Rig::tiny_blocks);
    rig.open().write([](Transaction& transaction) {
        transaction.put_document("service/a", R"(not JSON, with "columns")");
        transaction.put_document("service/b", "second");
    });
    const auto copying = [](Transaction& transaction) {
        transaction.put_document("service/a", transaction.document("service/b"));
    };
    const auto removing = [](Transaction& transaction) {
        transaction.put_document("service/b", {});
    };
    CHECK(commit_failure(rig, copying, removing).starts_with("conflict"));

    rig.cut_power_and_open(1);
    const auto transaction = rig.db->read({});
    CHECK(transaction->document_keys("service/") == std::vector<std::string>{"service/a"});
    CHECK(transaction->document("service/a") == R"(not JSON, with "columns")");
    CHECK(transaction->names("").empty());
    CHECK_FALSE(transaction->find("\1service/a"));
}

}  // namespace eindb::test
