#include "storage/files/reserve.h"

#include "tests/support/catch.h"
#include "tests/unit/storage/fragile_disk.h"

namespace eindb::test {
namespace {

struct FolderWithReserve {
    static constexpr std::uint64_t whole = std::uint64_t{2} << 20U;

    storage::Options options() const {
        storage::Options chosen;
        chosen.folder = "/data";
        chosen.file_system = disk;
        return chosen;
    }
    std::uint64_t held() const { return disk->size("/data/RESERVE").value_or(0); }

    std::shared_ptr<FragileDisk> disk = std::make_shared<FragileDisk>();
    storage::Folder folder{options()};
    storage::Reserve reserve{folder, whole};
};

}  // namespace

TEST_CASE_METHOD(FolderWithReserve, "a write takes little more of the reserve than it needs") {
    reserve.spend_on(100'000, [] {});
    CHECK(held() == whole);
    CHECK_FALSE(reserve.take_shortage());

    reserve.spend_on(100'000, [&] {
        if (whole - held() < 100'000) fail(ErrorCode::disk_full, "no space");
    });
    CHECK(whole - held() < 150'000);
    CHECK(reserve.take_shortage());

    reserve.adjust();
    CHECK(held() == whole);
}

TEST_CASE_METHOD(FolderWithReserve, "only a full disk spends the reserve, until it is gone") {
    CHECK_THROWS_AS(reserve.spend_on(1, [] { fail(ErrorCode::internal, "bad sector"); }), Error);
    CHECK(held() == whole);
    CHECK_THROWS_AS(reserve.spend_on(1, [] { fail(ErrorCode::disk_full, "no space"); }), Error);
    CHECK(held() == 0);
}

TEST_CASE_METHOD(FolderWithReserve, "a reserve removed by hand comes back once there is room") {
    disk->remove("/data/RESERVE");
    const std::uint64_t written = disk->bytes_written();
    reserve.make_space(folder.free_bytes());
    CHECK(disk->bytes_written() == written);

    reserve.require_space(1);
    CHECK(held() == whole);
}

}  // namespace eindb::test
