#pragma once

#include <memory>
#include <vector>

#include "core/exec/sparse/sort/records.h"
#include "core/memory/buffer_pool.h"

namespace eindb::sparse {

/// Sorted runs of records in a spill file, and their merge.
class SpilledRuns {
public:
    /// Each run may have a format of its own.
    void add(const RecordFormat& format, const std::vector<Records>& run);

    bool empty() const { return runs_.empty(); }

    /// The next stretch of the merge, in `format`, which holds every run's coordinates: a piece of
    /// each run, in all about `count` records. Sorting it stably continues the stable order of the
    /// whole. Empty after the last.
    std::vector<Records> next_stretch(const RecordFormat& format, Index count);

private:
    struct Run {
        RecordFormat format;
        HeldBuffer records;
        Index unread = 0;
        Records head;
    };

    static void append(Run& run, const std::vector<Records>& chunks);
    static void refill(Run& run, const RecordFormat& format, Index count);
    static std::vector<Records> take_stretch(std::vector<Run>& runs, const RecordFormat& format,
                                             Index count);
    /// Merges the runs `group` at a time. Taking neighbours keeps equal records in their order.
    void merge_groups(Index group, const RecordFormat& format, Index count);

    /// Runs are made when the sorter has had its share of memory.
    BufferPool pool_{BufferPool::Residence::never};
    std::vector<Run> runs_;
};

}  // namespace eindb::sparse
