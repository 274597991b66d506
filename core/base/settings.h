#pragma once

#include <cstddef>

#include "core/base/shape.h"

namespace eindb {

inline constexpr Index cache_line_bytes = 64;

/// The engine's process-wide sizes and limits.
struct Settings {
    /// The budget for the cache and all working memory together.
    std::size_t memory_bytes = std::size_t{4} << 30U;
    /// Compute threads; 0 means one for each core.
    std::size_t threads = 0;
    /// The most in one block of a new dense tensor. Tests shrink it, and the executor's boxes with
    /// it, so that small tensors cross block edges.
    Index block_bytes = Index{256} << 10U;
    /// The most elements that one operation may walk or one reply may hold.
    Index max_dense_elements = Index{1} << 40U;
    /// The most nodes in one plan.
    std::size_t max_graph_nodes = 1'000'000;
};

const Settings& settings();

/// Call this before any work starts, or between pieces of work in a test.
void configure(const Settings& settings);

/// Throws `too_large` if walking every element of `shape` passes `max_dense_elements`.
void check_dense_extent(const Shape& shape);

}  // namespace eindb
