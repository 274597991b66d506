#pragma once

#include <cstddef>

#include "core/memory/reservation.h"

namespace eindb {

/// What one graph node is taken to weigh, with its type and the small value that it may hold.
inline constexpr std::size_t node_bytes = 512;

/// Room to make a node for each of `parts`, until the caller can count what it was given. Throws
/// `too_large` or `busy`.
Reservation reserve_nodes(std::size_t parts);

}  // namespace eindb
