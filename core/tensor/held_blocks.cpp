#include "core/tensor/held_blocks.h"

#include <mutex>
#include <utility>
#include <vector>

#include "core/base/cache.h"
#include "core/tensor/spill.h"

namespace eindb {
namespace {

class ResidentBlock final : public HeldBlock {
public:
    explicit ResidentBlock(Array values) : values_(std::move(values)) {}
    Array load() const override { return values_; }

private:
    Array values_;
};

}  // namespace

/// A spill file cut into equal slots, created when the first is taken.
class BlockKeeper::Slots {
public:
    explicit Slots(std::size_t slot_bytes) : slot_bytes_(slot_bytes) {}

    std::uint64_t take() {
        const std::scoped_lock lock(mutex_);
        if (!file_) file_ = create_spill_file();
        if (free_.empty()) return std::exchange(end_, end_ + slot_bytes_);
        const std::uint64_t offset = free_.back();
        free_.pop_back();
        return offset;
    }

    void give_back(std::uint64_t offset) {
        cache::erase(key(offset));
        const std::scoped_lock lock(mutex_);
        free_.push_back(offset);
    }

    SpillFile& file() const { return *file_; }
    cache::Key key(std::uint64_t offset) const { return {space_, offset}; }

private:
    std::size_t slot_bytes_;
    std::uint64_t space_ = cache::new_space();
    std::mutex mutex_;
    std::unique_ptr<SpillFile> file_;
    std::uint64_t end_ = 0;
    std::vector<std::uint64_t> free_;
};

class BlockKeeper::SpilledBlock final : public HeldBlock {
public:
    SpilledBlock(std::shared_ptr<Slots> slots, DType dtype, Shape shape)
        : slots_(std::move(slots)),
          offset_(slots_->take()),
          dtype_(dtype),
          shape_(std::move(shape)) {}
    ~SpilledBlock() override { slots_->give_back(offset_); }

    void store(const Array& contiguous) {
        slots_->file().write(offset_, {contiguous.data(), contiguous.size_bytes()});
    }

    Array load() const override {
        return load_spilled(slots_->file(), offset_, slots_->key(offset_), dtype_, shape_);
    }

private:
    std::shared_ptr<Slots> slots_;
    std::uint64_t offset_;
    DType dtype_;
    Shape shape_;
};

BlockKeeper::BlockKeeper(std::size_t largest_block_bytes)
    : slots_(std::make_shared<Slots>(largest_block_bytes)) {}

HeldBlockPtr BlockKeeper::keep(const Array& values) const {
    if (const Buffer buffer = allocate_held(values.size_bytes())) {
        const Array copy = Array::over(values.dtype(), values.shape(), buffer);
        copy_elements(values, copy);
        return std::make_shared<ResidentBlock>(copy);
    }
    const auto block = std::make_shared<SpilledBlock>(slots_, values.dtype(), values.shape());
    block->store(values.contiguous());
    return block;
}

}  // namespace eindb
