#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "server/archive/objects.h"

namespace eindb::server::archive {

/// The latest that may be restored. Without either, it is the newest point.
struct RestoreLimit {
    std::optional<std::uint64_t> commit;
    /// In microseconds since 1970.
    std::optional<std::int64_t> time;
};

/// The newest point that is not past `limit`. Throws if there is none, or if a damaged object hides
/// which it is.
Point choose_point(Place& place, const RestoreLimit& limit);

/// Told how many bytes have been read so far.
using ByteProgress = std::function<void(std::uint64_t bytes)>;

/// Fills the empty `folder` with the database at `point`, reading `point.restore_bytes`. Throws
/// `corrupt_data`, naming the object, if one is missing or damaged.
void apply_points(Place& place, const Point& point, const std::string& folder,
                  const ByteProgress& progress);

/// Opens the folder anew, and checks every kept version against its checksums and hashes.
/// Returns the number of tensors.
std::uint64_t verify_folder(const std::string& folder, const ByteProgress& progress);

}  // namespace eindb::server::archive
