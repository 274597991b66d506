#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>

#include "server/archive/points.h"
#include "storage/base/options.h"

namespace eindb::server::archive {

/// Removes from an archive what it no longer needs, and notices what it has lost. It works from
/// listings and headers alone, so it can run beside any `Shipper`, and be cut off anywhere.
class Janitor {
public:
    /// A stop ends a round early.
    Janitor(Place& place, storage::Seconds keep, std::stop_token stop);

    /// Removes the points that lie before the full copy which `keep` needs, and the parts that no
    /// point names or ever will. It touches nothing that came after `tip`.
    ///
    /// Returns false, having removed nothing, if an object that `tip` rests on is missing or has
    /// the wrong size.
    bool tidy(const Point& tip);

private:
    /// The points before the result can go.
    std::uint64_t first_needed(const Points& points) const;
    /// The point that names `parts`, or 0 if none ever will. Empty if that cannot be told yet.
    std::optional<std::uint64_t> find_owner(const Parts& parts, const Points& points,
                                            const Point& tip, std::uint64_t first_kept) const;

    Place& place_;
    const storage::Seconds keep_;
    const std::stop_token stop_;
    /// What `find_owner` gave in the last round, by the id of the parts.
    std::map<std::uint64_t, std::optional<std::uint64_t>> owners_;
};

}  // namespace eindb::server::archive
