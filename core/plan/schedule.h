#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/plan/rewrite.h"

namespace eindb {

/// What the planner has decided for one node.
struct Step : RewrittenGraph::Vertex {
    /// All that will be read of the result; absent if nothing will.
    std::optional<Region> window{};
    /// How many consumers there are, counting once for each time it is a result.
    std::size_t uses = 0;
    /// The step whose fused loop computes this one; itself, if that is none.
    std::size_t fused_into = 0;
    /// For the last step of a fused loop: its steps in order, this one included.
    std::vector<std::size_t> fusion{};
    /// Whether it is computed once, before its consumers run.
    bool held = false;
    /// If not 0, it is held in pieces of this many elements, each computed when it is first read.
    /// So `x - x.max(1)[:, None]` reduces a few rows and uses them while they are in the
    /// processor's cache.
    Index piece = 0;
    /// The most bytes of any one leaf or held value that reading it goes through.
    Index footprint = 0;
};

/// The decisions for a graph. Making them computes nothing.
struct Schedule {
    /// Inputs come before their consumers.
    std::vector<Step> steps;
    /// The step of each result.
    std::vector<std::size_t> results;
};

/// Whether `x` is a small view of a dense tensor that is too large for the cache. A column, say,
/// costs all of that tensor each time it is read, so it is worth holding under a broadcast.
bool is_thin_view(const Expr& x);

Schedule make_schedule(RewrittenGraph graph, bool hold_results);

}  // namespace eindb
