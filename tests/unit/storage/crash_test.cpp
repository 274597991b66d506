// Faults of the disk: every acknowledged commit stays whole, and every other is whole or absent.
// A receipt shares the fate of its commit.

#include "core/exec/scratch.h"
#include "core/tensor/traverse.h"
#include "tests/support/catch.h"
#include "tests/unit/storage/model.h"

namespace eindb::test {
namespace {

using Fault = FragileDisk::Fault;

/// The kind of each step of the workload, from 1.
ModelStep::Kind kind_of_step(int step) {
    using enum ModelStep::Kind;
    switch (step) {
        case 1:
        case 16: return replacing_import;
        case 4: return fork;
        case 7:
        case 21: return tag;
        case 12:
        case 23: return merge;
        case 26: return drop_tag;
        case 28: return prune;
        case 29: return unfork;
        default: return writes;
    }
}

/// Runs a mixed workload through whatever faults the disk has in store, checking as it goes.
class Ordeal {
public:
    explicit Ordeal(Rig& rig) : rig_(rig) {}

    void run(std::uint64_t seed) {
        std::mt19937_64 random(seed);
        if (!survives([&] { rig_.open(); })) return;
        std::optional<Reservation> hog;
        for (int step = 1; step <= 30; ++step) {
            const ModelStep next(stored_, random, kind_of_step(step));
            if (next.kind != kind_of_step(step)) follows_plan_ = false;
            if (!commit(next, step % 2 == 1 ? "key " + std::to_string(step) : "")) return;
            // Without working memory, patches wait for their commit on disk.
            if (step == 18)
                hog = Reservation::attempt(Reservation::capacity() - Reservation::claimed());
            if (step == 10) rig_.disk->become_tight();
            if (step % 6 == 0) survives([&] { reclaim_during_upload(); });
            if (step == 15 && !survives([&] { rig_.open(); })) return;
        }
    }

    /// Whether each step was of its kind, which a failed one may prevent.
    bool follows_plan() const { return follows_plan_; }

    /// The database holds what was acknowledged, and perhaps the one commit that was in doubt.
    void check() {
        const auto transaction = rig_.db->read({});
        const ModelDatabase found = ModelDatabase::of(*rig_.db);
        REQUIRE((found == stored_ || found == in_doubt_));
        for (const auto& [name, tensor] : found.tensors) transaction->verify(name);
        if (!key_in_doubt_.empty()) {
            // A step that leaves the model as it was shows its fate only by its receipt.
            receipts_[key_in_doubt_] = stored_ == in_doubt_
                                           ? rig_.db->receipt(key_in_doubt_).has_value()
                                           : found == in_doubt_;
        }
        for (const auto& [key, is_stored] : receipts_) {
            CAPTURE(key);
            REQUIRE(rig_.db->receipt(key).value_or("") == (is_stored ? "reply to " + key : ""));
        }
        stored_ = found;
        in_doubt_.reset();
        key_in_doubt_.clear();
    }

private:
    /// The upload's blocks are moved, and have holes punched beside them, while they are staged.
    void reclaim_during_upload() {
        const TensorPtr upload = stage(vector_of(noise(1024)), rig_.db->stager());
        rig_.db->reclaim();
        REQUIRE(numbers_in(upload) == noise(1024));
    }

    bool survives(const std::function<void()>& action) {
        const std::string failure = failure_of(action);
        INFO(failure);
        REQUIRE_FALSE(failure.starts_with("corrupt_data"));
        return failure == "no error";
    }

    /// Asks for a receipt unless `key` is empty. Returns whether the disk still works.
    bool commit(const ModelStep& step, const std::string& key) {
        storage::TransactionOptions options;
        if (!key.empty()) options.receipt = {key, [&](const auto&) { return "reply to " + key; }};
        const std::string failure = failure_of([&] { rig_.db->write(options, step); });
        INFO(failure);
        if (!key.empty()) receipts_[key] = failure == "no error";
        if (failure == "no error") {
            stored_ = step.after;
            return true;
        }
        if (failure.starts_with("commit_unknown")) {
            in_doubt_ = step.after;
            key_in_doubt_ = key;
        }
        for (int attempt = 0; attempt < 15; ++attempt) {
            if (!survives([&] { rig_.db->stager(); })) continue;
            check();
            return true;
        }
        return false;
    }

    Rig& rig_;
    ModelDatabase stored_;
    std::optional<ModelDatabase> in_doubt_;
    /// Whether each key that was used has a receipt.
    std::map<std::string, bool> receipts_;
    std::string key_in_doubt_;
    bool follows_plan_ = true;
};

void sweep_faults(std::uint64_t seed, std::uint64_t stride) {
    std::uint64_t calls = 0;
    {
        Rig rig(Rig::tiny_blocks);
        Ordeal ordeal(rig);
        ordeal.run(seed);
        REQUIRE(ordeal.follows_plan());
        calls = rig.disk->calls();
        REQUIRE(rig.disk->bytes_punched() > 0);
    }
    REQUIRE(calls > 200);
    for (const Fault fault : {Fault::power_cut, Fault::io_error, Fault::no_space}) {
        for (std::uint64_t call = static_cast<int>(fault) % stride; call < calls; call += stride) {
            CAPTURE(seed, fault, call);
            Rig rig(Rig::tiny_blocks);
            rig.disk->fail_at(call, fault);
            Ordeal ordeal(rig);
            ordeal.run(seed);
            rig.cut_power_and_open(call);
            ordeal.check();

            // Nothing that the fault left behind stays for good.
            remove_everything(*rig.db);
            rig.db->reclaim();
            REQUIRE(rig.disk->bytes("/data/segments/") == 0);
        }
    }
}

/// Call 0 stands for a run without a fault.
void sweep_cleaning(Fault fault, std::uint64_t stride) {
    for (std::uint64_t call = 0, calls = 1; call <= calls; call += stride) {
        CAPTURE(fault, call);
        Rig rig(Rig::tiny_blocks);
        rig.open().put("dead", vector_of(noise(2048)));
        TensorPtr upload = stage(vector_of(noise(1024, 7)), rig.db->stager());
        rig.put("dead", vector_of({1}));
        rig.disk->become_tight();

        const std::uint64_t first_call = rig.disk->calls();
        if (call > 0) rig.disk->fail_at(first_call + call - 1, fault);
        failure_of([&] { rig.db->reclaim(); });
        const bool is_stored = failure_of([&] { rig.put("x", upload); }) == "no error";
        if (call == 0) {
            calls = rig.disk->calls() - first_call;
            CHECK(rig.disk->bytes("/data/segments/") == 1024 * 8);
        }
        upload.reset();
        rig.cut_power_and_open(call);
        if (is_stored || rig.db->read({})->find("x")) CHECK(rig.get("x") == noise(1024, 7));
    }
}

std::string log_file(Rig& rig) {
    for (const std::string& name : rig.disk->list("/data/catalog")) {
        if (name.ends_with(".log")) return "/data/catalog/" + name;
    }
    return "";
}

}  // namespace

TEST_CASE("commits survive a fault at a sample of the calls") { sweep_faults(1, 23); }

// RocksDB sleeps for a second after some faults, so CTest runs these side by side.
TEST_CASE("commits survive a fault at every call of workload 1", "[.]") { sweep_faults(1, 1); }
TEST_CASE("commits survive a fault at every call of workload 2", "[.]") { sweep_faults(2, 1); }
TEST_CASE("commits survive a fault at every call of workload 3", "[.]") { sweep_faults(3, 1); }

TEST_CASE("a failed sync of the log is commit_unknown, and writes resume") {
    Rig rig(Rig::tiny_blocks);
    rig.open().put("a", vector_of({1}));
    rig.disk->fail_at(rig.disk->calls() + 1, Fault::io_error);
    CHECK(failure_of([&] { rig.put("a", vector_of({2})); }).starts_with("commit_unknown"));
    CHECK_FALSE(rig.db->statistics().writable);
    CHECK(rig.get("a") == Numbers{1});

    rig.put("b", vector_of({3}));
    const Numbers settled = rig.get("a");
    rig.cut_power_and_open(1);
    CHECK(rig.get("a") == settled);
    CHECK(rig.get("b") == Numbers{3});
}

TEST_CASE("a failed sync of a segment fails every commit with blocks in it") {
    Rig rig(Rig::tiny_blocks);
    TensorPtr first = stage(vector_of(noise(600)), rig.open().db->stager());
    TensorPtr second = stage(vector_of(noise(600)), rig.db->stager());
    rig.disk->fail_at(rig.disk->calls(), Fault::io_error);
    CHECK(failure_of([&] { rig.put("a", first); }).starts_with("internal"));
    CHECK(failure_of([&] { rig.put("b", second); }).starts_with("internal"));

    first = second = nullptr;
    rig.put("c", vector_of(noise(600)));
    rig.cut_power_and_open(1);
    CHECK(rig.db->read({})->names("") == std::vector<std::string>{"c"});
    CHECK(rig.get("c") == noise(600));
}

TEST_CASE("a power cut at any point of a restart loses nothing") {
    Rig rig(Rig::tiny_blocks);
    rig.open().put("a", vector_of(noise(600)));
    rig.db.reset();
    const std::shared_ptr<FragileDisk> stopped = rig.disk;
    for (std::uint64_t call = 0; call < 30; ++call) {
        CAPTURE(call);
        rig.disk = stopped->after_power_cut(0);
        rig.disk->fail_at(call, Fault::power_cut);
        failure_of([&] { rig.open(); });
        rig.cut_power_and_open(call);
        CHECK(rig.get("a") == noise(600));
        rig.db.reset();
    }
}

TEST_CASE("a folder of format 1 survives a power cut at any point of its first write") {
    const auto contents = [](Rig& rig) {
        std::map<std::string, std::string> found;
        const auto transaction = rig.db->read({});
        for (const std::string name : {"dense/block", "dense/sync", "scalar", "sparse/block"}) {
            const Array values = read_all(*dense_view(transaction->read(name, {})));
            found[name].assign(values.data<char>(), values.size_bytes());
            for (const auto& version : transaction->history(name, {}, 100).versions)
                found[name] += version.hash.value_or("");
            transaction->verify(name);
        }
        return found;
    };
    Rig intact(Rig::tiny_blocks);
    const auto expected = contents(intact.copy_folder(EINDB_TEST_DATA "/format-1").open());
    intact.db.reset();

    bool is_stored = false;
    for (std::uint64_t call = 0; !is_stored; ++call) {
        CAPTURE(call);
        Rig rig(Rig::tiny_blocks);
        rig.copy_folder(EINDB_TEST_DATA "/format-1");
        rig.disk->fail_at(rig.disk->calls() + call, Fault::power_cut);
        is_stored =
            failure_of([&] { rig.open().put("new", vector_of(noise(2000))); }) == "no error";
        rig.cut_power_and_open(call);
        REQUIRE(contents(rig) == expected);
        if (!is_stored && !rig.db->read({})->find("new")) continue;
        std::string mark(14, ' ');
        rig.disk->open("/data/FORMAT")->read(0, std::as_writable_bytes(std::span(mark)));
        REQUIRE(mark == "eindb format 2");
        REQUIRE(rig.get("new") == noise(2000));
    }
}

TEST_CASE("a log that has lost more than its tail is refused, and nothing is deleted") {
    Rig rig(Rig::tiny_blocks);
    rig.open();
    for (const char* name : {"a", "b", "c"}) rig.put(name, vector_of(noise(600)));
    rig.db.reset();

    const std::string log = log_file(rig);
    const std::byte wrong{0xA5};
    rig.disk->open(log)->write(*rig.disk->size(log) / 2, {&wrong, 1});
    const std::uint64_t bytes = rig.disk->bytes();
    CHECK(mentions(failure_of([&] { rig.open(); }), "ends at commit 1, but commit 3 was stored"));
    CHECK(rig.disk->bytes() == bytes);

    rig.disk->remove("/data/WITNESS");
    CHECK(rig.open().get("a") == noise(600));
}

TEST_CASE("an upload whose segment is cleaned under it survives a sample of faults") {
    sweep_cleaning(Fault::power_cut, 5);
}

TEST_CASE("an upload whose segment is cleaned under it survives every fault", "[.full]") {
    sweep_cleaning(GENERATE(Fault::power_cut, Fault::io_error), 1);
}

}  // namespace eindb::test
