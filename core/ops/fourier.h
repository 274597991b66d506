#pragma once

#include "core/graph/expr.h"
#include "core/kernels/fourier.h"

namespace eindb {

/// Transforms along `axis`, which is first cut, or padded with zeros, to the length that `fourier`
/// takes. Computing it throws `too_large` if one row does not fit in memory.
Expr fourier_transform(const Expr& x, const Fourier& fourier, std::size_t axis);

}  // namespace eindb
