#pragma once

#include <cstddef>

/// Where buffers come from. Touching fresh 4 KiB pages is several times slower than reading memory,
/// so all but small allocations sit on huge pages and are used again.
namespace eindb::arena {

/// Aligned to 64 bytes. Throws `busy` if the system has no memory left.
std::byte* allocate(std::size_t bytes);

/// `bytes` is what was asked of `allocate`.
void release(std::byte* memory, std::size_t bytes);

}  // namespace eindb::arena
