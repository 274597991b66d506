#include "core/exec/scratch.h"
#include "core/memory/reservation.h"
#include "tests/support/catch.h"
#include "tests/unit/storage/rig.h"

namespace eindb::test {
namespace {

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t mebibyte = 1024 * kibibyte;
/// An empty catalog's files, and a log that is too short to be worth compacting.
constexpr std::uint64_t slack = 100 * kibibyte;

TensorPtr mebibytes_of(Index count, std::uint64_t seed, Layout layout = Layout::dense) {
    return vector_of(noise(count << 17U, seed), layout);
}

std::uint64_t bytes_after_reclaiming(Rig& rig) {
    rig.db->reclaim();
    return rig.disk->bytes();
}

void check_loops(Index elements, int steps) {
    Rig rig(Rig::real_blocks);
    rig.open().put("x", vector_of(Numbers(elements, -1)), Chain::block);
    rig.put("w", vector_of(Numbers(5000, 0)));
    const TensorPtr ones = vector_of(Numbers(5000, 1));
    const std::uint64_t written = rig.disk->bytes_written();
    const std::size_t memory = buffer_bytes_in_use();

    rig.write([&](Transaction& transaction) {
        for (Index i = 0; i < elements; ++i) set_element(transaction, "x", i, i + 1);
        for (int step = 0; step < steps; ++step)
            transaction.write("w", {{0, 5000}}, ones, WriteOp::add);
        CHECK(rig.disk->bytes_written() == written);
        CHECK(buffer_bytes_in_use() < memory + 4 * mebibyte);
    });
    CHECK(rig.disk->bytes_written() - written < 8 * (elements + 5000) + 20 * kibibyte);
    CHECK(rig.get("x") == counting(elements));
    CHECK(rig.get("w") == Numbers(5000, steps));
    CHECK(rig.db->read({})->info("x", {}).version == 2);
}

}  // namespace

TEST_CASE("space comes back") {
    const Layout layout = GENERATE(Layout::dense, Layout::sparse);
    Rig rig(Rig::real_blocks);
    rig.open().put("kept", mebibytes_of(1, 7, layout));
    const std::uint64_t level = bytes_after_reclaiming(rig) + slack;

    SECTION("after a delete") {
        rig.put("x", mebibytes_of(2, 1, layout));
        rig.write([](Transaction& transaction) { transaction.drop("x", false); });
    }
    SECTION("after overwriting with zeros") {
        rig.put("x", mebibytes_of(2, 1, layout));
        rig.write([](Transaction& transaction) {
            transaction.write("x", {{0, 2 << 17}}, vector_of(Numbers(2 << 17)), WriteOp::set);
        });
    }
    SECTION("after pruning") {
        rig.put("x", mebibytes_of(2, 1, layout), Chain::block);
        rig.put("x", vector_of({1}), Chain::block);
        CHECK(bytes_after_reclaiming(rig) > level + mebibyte);
        rig.write([](Transaction& transaction) { transaction.prune("x", 2); });
    }
    SECTION("after an upload that no commit adopts") {
        stage(mebibytes_of(2, 1, layout), rig.db->stager());
    }
    SECTION("after a crash during an upload") {
        TensorPtr staged = stage(mebibytes_of(2, 1, layout), rig.db->stager());
        rig.put("sync", vector_of({1}));
        const auto crashed = rig.disk->after_power_cut(1);
        staged.reset();
        rig.disk = crashed;
        CHECK(rig.disk->bytes() > level);
        rig.open();
    }
    SECTION("after the last reader lets go") {
        rig.put("x", mebibytes_of(2, 1, layout));
        const TensorPtr reader = rig.db->read({})->read("x", {});
        for (int value = 2; value < 5; ++value) rig.put("x", mebibytes_of(1, value, layout));
        rig.write([](Transaction& transaction) { transaction.drop("x", false); });
        // Only the reader's version stays, not those that came after it.
        CHECK(bytes_after_reclaiming(rig) < level + 3 * mebibyte);
        CHECK(numbers_in(reader) == noise(2 << 17, 1));
    }
    SECTION("while another tensor is being read") {
        rig.put("x", mebibytes_of(2, 1, layout));
        const TensorPtr reader = rig.db->read({})->read("kept", {});
        rig.write([](Transaction& transaction) { transaction.drop("x", false); });
        CHECK(bytes_after_reclaiming(rig) < level);
    }
    CHECK(bytes_after_reclaiming(rig) < level);
    CHECK(rig.open().get("kept") == noise(1 << 17, 7));
}

TEST_CASE("writing [1], then [2], then reclaiming and restarting reads [2]") {
    const Layout layout = GENERATE(Layout::dense, Layout::sparse);
    Rig rig(Rig::real_blocks);
    rig.open().put("x", vector_of({1}, layout));
    rig.write([](Transaction& transaction) { set_element(transaction, "x", 0, 2); });
    rig.db->reclaim();
    CHECK(rig.open().get("x") == Numbers{2});
}

TEST_CASE("a staged upload is adopted, and a copy shares its blocks") {
    Rig rig(Rig::real_blocks);
    const TensorPtr staged = stage(mebibytes_of(2, 5), rig.open().db->stager());
    const std::uint64_t written = rig.disk->bytes_written();
    rig.put("a", staged);
    rig.write([&](Transaction& transaction) {
        transaction.put("b", transaction.read("a", {}), {});
        transaction.append("b", staged, {});
        transaction.drop("a", false);
    });
    CHECK(rig.disk->bytes_written() - written < 8 * kibibyte);
    rig.db->reclaim();
    Numbers twice = noise(2 << 17, 5);
    twice.resize(4 << 17);
    std::copy_n(twice.begin(), 2 << 17, twice.begin() + (2 << 17));
    CHECK(rig.get("b") == twice);
}

TEST_CASE("a warm read touches no file") {
    Rig rig(Rig::tiny_blocks);
    rig.open().put("x", vector_of(counting(2000)));
    rig.write([](Transaction& transaction) { set_element(transaction, "x", 0, 1); });
    rig.open().get("x");
    const std::uint64_t reads = rig.disk->reads();
    CHECK(rig.get("x") == counting(2000));
    CHECK(rig.disk->reads() == reads);
}

TEST_CASE("loops in one transaction write nothing until it commits") { check_loops(4096, 500); }

TEST_CASE("long loops in one transaction write nothing until it commits", "[.full]") {
    check_loops(65536, 10000);
}

}  // namespace eindb::test
