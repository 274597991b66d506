// The work of reading the past, counted in rows of the catalog.

#include "tests/support/catch.h"
#include "tests/unit/storage/rig.h"

namespace eindb::test {
namespace {

constexpr Index block_elements = Rig::real_blocks / 8;

/// Version `n + 1` sets an element of block `n % blocks` to `-n`.
void write_versions(Rig& rig, Index blocks, Index versions) {
    rig.open().write([&](Transaction& transaction) {
        transaction.put("x", vector_of(counting(blocks * block_elements)),
                        {.chain = Chain::block, .compression = Compression::none});
    });
    for (Index n = 1; n < versions; ++n) {
        rig.write([&](Transaction& transaction) {
            set_element(transaction, "x", n % blocks * block_elements + n, -n);
        });
    }
}

template <class Work>
std::uint64_t rows_read_cold(Rig& rig, const Work& work) {
    const auto transaction = rig.open().db->read({});
    const std::uint64_t before = rig.db->statistics().catalog_rows_read;
    work(*transaction);
    return rig.db->statistics().catalog_rows_read - before;
}

}  // namespace

TEST_CASE("verify reads a few rows for each version, however many there are") {
    const Index versions = GENERATE(30, 300);
    Rig rig(Rig::real_blocks);
    write_versions(rig, 2, versions);
    const std::uint64_t rows = rows_read_cold(rig, [&](Transaction& transaction) {
        const storage::Verification checked = transaction.verify("x");
        CHECK(checked.hashes == static_cast<std::uint64_t>(versions));
        CHECK(checked.bytes == 2 * Rig::real_blocks);
    });
    CHECK(rows < 15 * static_cast<std::uint64_t>(versions));
}

TEST_CASE("an old element costs the patches of its own block only") {
    Rig rig(Rig::real_blocks);
    write_versions(rig, 8, 800);
    const std::uint64_t rows = rows_read_cold(rig, [&](Transaction& transaction) {
        const DensePtr old = dense_view(transaction.read("x", {.version = 790}));
        CHECK(old->read({{784, 1}}).item().to_int64() == -784);
        CHECK(old->read({{792, 1}}).item().to_int64() == 793);
    });
    CHECK(rows < 400);
}

TEST_CASE("an old version of a growing tensor costs nothing for the blocks appended since") {
    Rig rig(Rig::tiny_blocks);
    rig.open().put("x", vector_of(counting(512)), Chain::block);
    rig.write([](Transaction& transaction) {
        transaction.append("x", vector_of(counting(200 * 512)), {});
    });
    const std::uint64_t rows = rows_read_cold(rig, [&](Transaction& transaction) {
        CHECK(numbers_in(transaction.read("x", {.version = 1})) == counting(512));
    });
    CHECK(rows < 20);
}

TEST_CASE("an old version that was read cold can be saved and written back") {
    Rig rig(Rig::real_blocks);
    write_versions(rig, 2, 6);
    Numbers expected = counting(2 * block_elements);
    expected[block_elements + 1] = -1;
    expected[2] = -2;
    rig.open().write([&](Transaction& transaction) {
        const TensorPtr old = transaction.read("x", {.version = 3});
        transaction.put("copy", old, {});
        transaction.write("x", whole(old->shape()), old, WriteOp::set);
        for (const char* name : {"x", "copy"}) set_element(transaction, name, 0, 0);
        transaction.prune("x", 7);
    });
    expected[0] = 0;
    rig.db->reclaim();
    for (const char* name : {"x", "copy"}) {
        CHECK(rig.open().get(name) == expected);
        rig.db->read({})->verify(name);
    }
}

}  // namespace eindb::test
