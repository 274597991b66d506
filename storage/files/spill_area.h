#pragma once

#include <atomic>
#include <cstdint>

#include "storage/files/reserve.h"

namespace eindb::storage {

/// Serves the engine's spill files from the data folder for as long as it lives.
class SpillArea {
public:
    SpillArea(Folder& folder, Reserve& reserve, std::uint64_t limit);
    ~SpillArea();
    SpillArea(const SpillArea&) = delete;
    SpillArea& operator=(const SpillArea&) = delete;

    std::uint64_t bytes() const { return bytes_; }

private:
    class Spill;

    Folder& folder_;
    Reserve& reserve_;
    std::uint64_t limit_;
    std::atomic<std::uint64_t> bytes_ = 0;
    std::atomic<std::uint64_t> next_number_ = 0;
};

}  // namespace eindb::storage
