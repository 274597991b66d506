#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "storage/commit/store.h"

namespace eindb::storage {

struct Urgency {
    /// Whether to compact without waiting for more to die.
    bool is_eager = false;
    /// Whether to free even what is too little to be worth a copy.
    bool is_disk_tight = false;
};

/// Gives the space of dead blocks back to the disk. One thread uses it at a time, and that is the
/// only one that kills committed blocks.
class SegmentCleaner {
public:
    explicit SegmentCleaner(Store& store) : store_(store) {}

    void remove_unneeded_files();
    /// After it throws `Corruption`, it leaves that segment alone.
    void clean(const Segments::Usage& usage, Urgency urgency);

private:
    struct Progress {
        /// When the segment will have been worth compacting for long enough.
        std::optional<Clock::time_point> due;
        std::uint64_t dead_bytes_punched = 0;
        bool is_damaged = false;
    };

    bool compact(std::uint32_t segment);
    Segments::Parts needed_parts(std::uint32_t segment);

    Store& store_;
    std::map<std::uint32_t, Progress> progress_;
    bool can_punch_ = true;
};

}  // namespace eindb::storage
