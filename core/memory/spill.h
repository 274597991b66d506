#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace eindb {

/// Temporary space for what does not fit in memory; it vanishes with the object. Any threads may
/// use disjoint ranges at once. Both calls may throw `disk_full` or `too_large`.
class SpillFile {
public:
    virtual ~SpillFile() = default;
    virtual void write(std::uint64_t offset, std::span<const std::byte> bytes) = 0;
    /// Reads bytes that were written before.
    virtual void read(std::uint64_t offset, std::span<std::byte> bytes) const = 0;
};

using SpillFactory = std::function<std::unique_ptr<SpillFile>()>;

/// The engine knows no disk, so its host says where spills go. By default they stay in memory.
void set_spill_factory(SpillFactory factory);

/// Only the buffer manager calls this.
std::unique_ptr<SpillFile> create_spill_file();

}  // namespace eindb
