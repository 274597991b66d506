#pragma once

// NumPy's advanced indexing: integer arrays and boolean masks.

#include <variant>
#include <vector>

#include "core/base/index_map.h"
#include "core/graph/expr.h"
#include "core/tensor/catalog.h"

namespace eindb {

using AdvancedSubscript = std::variant<Subscript, Expr>;

/// `x[subscripts]`. A mask is computed now, since it decides the shape.
Expr gather(const Expr& x, const std::vector<AdvancedSubscript>& subscripts);

/// A copy of `x` after `x[subscripts] = values`. Of repeated indices, the last wins.
Expr scatter(const Expr& x, const std::vector<AdvancedSubscript>& subscripts, const Expr& values);

/// The same write to the stored tensor `name`, whose current value is `x`.
void scatter_into(Catalog& catalog, std::string_view name, const Expr& x,
                  const std::vector<AdvancedSubscript>& subscripts, const Expr& values);

/// As NumPy's.
Expr take(const Expr& x, const Expr& indices, std::size_t axis);
Expr take_along_axis(const Expr& x, const Expr& indices, std::size_t axis);

/// The int64 [n, rank] coordinates of the first `limit` non-zero elements; computed now.
Expr argwhere(const Expr& x, std::optional<Index> limit = {});

}  // namespace eindb
