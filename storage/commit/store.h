#pragma once

#include "storage/commit/committer.h"
#include "storage/commit/name_locks.h"
#include "storage/files/spill_area.h"
#include "storage/values/stager.h"

namespace eindb::storage {

/// The parts of an open data folder, each resting on those before it.
struct Store {
    explicit Store(Options chosen) : options(std::move(chosen)) {}

    Options options;
    Folder folder{options};
    Reserve reserve{folder, options.reserve_bytes};
    RowStore rows{folder, reserve};
    Segments segments{folder, options.segment_bytes};
    Blobs blobs{rows, segments};
    BlobStager stager{blobs};
    Timeline timeline{rows};
    SweepQueue sweeps;
    Committer committer{folder, reserve, rows, segments, blobs, timeline, sweeps};
    NameLocks locks;
    std::timed_mutex large_commit_mutex;
    SpillArea spills{folder, reserve, options.max_spill_bytes};
};

}  // namespace eindb::storage
