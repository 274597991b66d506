#include "storage/files/spill_area.h"

#include <mutex>

#include "core/base/error.h"
#include "core/memory/spill.h"

namespace eindb::storage {

class SpillArea::Spill final : public SpillFile {
public:
    explicit Spill(SpillArea& area) : area_(area) {
        const std::string path = fmt::format("{}/{}.spill", area.folder_.path(Folder::spill_folder),
                                             area.next_number_++);
        file_ = area.folder_.files().create(path);
        // Without a name, the file vanishes however the process ends.
        area.folder_.files().remove(path);
    }
    ~Spill() override { area_.bytes_ -= size_; }
    Spill(const Spill&) = delete;
    Spill& operator=(const Spill&) = delete;

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        grow_to(offset + bytes.size());
        file_->write(offset, bytes);
    }

    void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
        ensure(file_->read(offset, bytes) == bytes.size(), "a spill is read where it was written");
    }

private:
    void grow_to(std::uint64_t size) {
        const std::lock_guard lock(mutex_);
        if (size <= size_) return;
        if (size > area_.limit_) {
            fail(ErrorCode::too_large,
                 "this needs at least {} bytes of temporary disk space, and the limit is {}", size,
                 area_.limit_);
        }
        const std::uint64_t growth = size - size_;
        area_.reserve_.require_space(growth);
        if (area_.bytes_.fetch_add(growth) + growth > area_.limit_) {
            area_.bytes_ -= growth;
            fail(ErrorCode::busy, "all {} bytes of temporary disk space are in use", area_.limit_);
        }
        size_ = size;
    }

    SpillArea& area_;
    std::unique_ptr<File> file_;
    std::mutex mutex_;
    std::uint64_t size_ = 0;
};

SpillArea::SpillArea(Folder& folder, Reserve& reserve, std::uint64_t limit)
    : folder_(folder), reserve_(reserve), limit_(limit) {
    const std::string prefix = folder.path(Folder::spill_folder) + "/";
    for (const std::string& name : folder.files().list(prefix)) {
        if (name.ends_with(".spill")) folder.files().remove(prefix + name);
    }
    set_spill_factory([this] { return std::make_unique<Spill>(*this); });
}

SpillArea::~SpillArea() { set_spill_factory(nullptr); }

}  // namespace eindb::storage
