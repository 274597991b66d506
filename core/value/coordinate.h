#pragma once

// The coordinate of an axis, as a recipe: which stored vector it comes from, and how that has been
// cut since. Nothing is looked up or computed until a program asks for the values.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/index_map.h"
#include "core/graph/expr.h"

namespace eindb {

class LazyCoordinate;

/// Null for an axis that has no coordinate. Each function here takes that too.
using CoordinatePtr = std::shared_ptr<const LazyCoordinate>;

/// Gives a vector, or nothing if none is stored. It is the same for the same stored state.
using CoordinateSource = std::shared_ptr<const std::function<std::optional<Expr>()>>;

/// `name` is the stored vector's, for messages; it must turn out to have `length` elements.
CoordinatePtr stored_coordinate(CoordinateSource source, std::string name, Index length);

/// One that is not known any more. `reason` completes the words "it was lost when".
CoordinatePtr lost_coordinate(std::string reason);

/// `whole` has `length` elements, and `map` gives a vector or one of them.
CoordinatePtr sliced_coordinate(const CoordinatePtr& whole, Index length, const IndexMap& map);

/// At a vector of positions, or where a mask is true.
CoordinatePtr taken_coordinate(const CoordinatePtr& whole, const Expr& key);

CoordinatePtr joined_coordinate(const std::vector<CoordinatePtr>& parts);

/// Of two axes that are lined up: whichever exists, and lost if both do and they differ.
CoordinatePtr common_coordinate(const CoordinatePtr& a, const CoordinatePtr& b);

/// Empty if there never was one. Throws `index_error`, saying why, if it was lost or does not fit.
std::optional<Expr> coordinate_values(const CoordinatePtr& coordinate);

}  // namespace eindb
