#pragma once

#include <utility>

#include "core/ops/view.h"
#include "core/registry/operation.h"

namespace eindb {

/// The arguments `x` and `axis` of an operation that, as in NumPy, flattens x if the axis is None
/// or x has no axes.
inline std::pair<Expr, std::size_t> along_axis(const Call& call) {
    Expr x = call.tensor("x");
    if (call["axis"].is_none()) return {flatten(x), 0};
    if (x.rank() == 0) x = flatten(x);
    return {x, call.axis("axis", x.rank())};
}

}  // namespace eindb
