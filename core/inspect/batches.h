#pragma once

// Going through all the values of a tensor once, in parallel.

#include <functional>

#include "core/graph/expr.h"

namespace eindb {

/// Gives `visit(run, values)` every element of a dense tensor, or every entry of a sparse one, in
/// flat and contiguous batches. The batches of one run, numbered below `runs`, come one at a time.
/// Which go to which run never depends on the thread count.
void for_each_batch(const TensorPtr& tensor, Index runs,
                    const std::function<void(Index, const Array&)>& visit);

/// `x` if it is real, and otherwise its magnitudes.
Expr real_values(const Expr& x);

}  // namespace eindb
