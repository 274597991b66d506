#include "core/memory/spill.h"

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
        std::copy(bytes.begin(), bytes.end(), contents_.data() + offset);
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

}  // namespace eindb
