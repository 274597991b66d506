#include "core/tensor/spill.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace eindb {
namespace {

class MemorySpillFile final : public SpillFile {
public:
    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        const std::scoped_lock lock(mutex_);
        contents_.resize(std::max<std::size_t>(contents_.size(), offset + bytes.size()));
        std::ranges::copy(bytes, contents_.data() + offset);
    }

    void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
        const std::scoped_lock lock(mutex_);
        std::copy_n(contents_.data() + offset, bytes.size(), bytes.data());
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::byte> contents_;
};

SpillFactory spill_factory;

}  // namespace

void set_spill_factory(SpillFactory factory) { spill_factory = std::move(factory); }

std::unique_ptr<SpillFile> create_spill_file() {
    return spill_factory ? spill_factory() : std::make_unique<MemorySpillFile>();
}

Array load_spilled(const SpillFile& file, std::uint64_t offset, cache::Key key, DType dtype,
                   Shape shape) {
    const std::size_t bytes = byte_count(dtype, shape);
    const cache::Item item = cache::find_or_load(key, bytes, [&] {
        Buffer buffer = allocate_buffer(bytes);
        file.read(offset, {buffer.get(), bytes});
        return buffer;
    });
    Shape strides = row_major_strides(shape, static_cast<Index>(item_size(dtype)));
    return {dtype, std::move(shape), std::move(strides), static_cast<const std::byte*>(item.get()),
            item};
}

Buffer allocate_held(std::size_t bytes) {
    // A file would cost more memory than this saves.
    if (bytes <= 4096) return allocate_buffer(bytes);
    if (Reservation::claimed() + bytes > Reservation::capacity() / 8 * 5) return nullptr;
    auto reservation = Reservation::attempt(bytes);
    return reservation ? allocate_buffer(std::move(*reservation)) : nullptr;
}

}  // namespace eindb
