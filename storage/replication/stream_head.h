#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storage/catalog/lineage.h"
#include "storage/catalog/timeline.h"
#include "storage/replication/replication.h"

namespace eindb::storage {

/// The first frame of a stream.
struct StreamHead {
    StreamPosition from;
    StreamPosition target;
    std::uint64_t next_id = 0;
    /// A stream that was found by a scan cannot tell what has been erased, so it lists all tensors,
    /// and the slots of those that changed. Any other names what its commits touched.
    bool is_listing = false;
    /// From the term of `from` on.
    std::vector<Term> terms{};
    /// The commits of the sender's snapshots, which the receiver makes readable too.
    std::set<std::uint64_t> snapshots{};
    /// What the sender's readers hold at `target`. A later commit may bring that back, as a revert
    /// to a snapshot does, so the receiver keeps it too. Empty if the sender cannot tell.
    std::optional<std::vector<Timeline::PinnedState>> pinned{};

    std::string encode() const;
    /// Throws `corrupt_data`, and `bad_request` for the stream of a newer release.
    static StreamHead decode(std::string_view bytes);
};

}  // namespace eindb::storage
