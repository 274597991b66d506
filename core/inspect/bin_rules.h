#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "core/graph/expr.h"

namespace eindb {

/// How many equal bins one of NumPy's rules, such as "auto", gives the values of `x` in `range`.
Index bins_by_rule(std::string_view rule, const Expr& x,
                   std::optional<std::pair<double, double>> range);

}  // namespace eindb
