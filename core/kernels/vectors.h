#pragma once

namespace eindb {

/// Whether the kernels run on SIMD vectors, which very old and some virtual processors lack.
bool has_vectors();

}  // namespace eindb
