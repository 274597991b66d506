#pragma once

// What a program knows of a tensor beside its values, and what indexing and broadcasting leave of
// that. A name or a coordinate that might be wrong is dropped.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/ops/gather.h"
#include "core/value/coordinate.h"
#include "core/value/value.h"

namespace eindb {

struct AxisLabel {
    /// Empty if it has none, and then it has no coordinate either.
    std::string name;
    CoordinatePtr coordinate;
};

struct Labels {
    /// One for each axis.
    std::vector<AxisLabel> axes;
    /// The axes that an integer index took away, each with the one element of its coordinate.
    std::vector<AxisLabel> points;
    /// Those of the stored tensor whose elements these are, as JSON; null if there are none.
    std::shared_ptr<const std::string> attrs;
    /// Whether the elements have been selected or rearranged since.
    bool is_rearranged = false;
};

/// Those of a tensor, which are all empty if it has none.
Labels labels_of(const Value& x);

/// A name that two axes would have is dropped from both.
Value labelled(Expr x, Labels labels);

/// `changed` with the labels of `original`, whose shape it has.
Value with_labels_of(const Value& original, Expr changed);

/// Of two axes that are lined up. They have no name in common if theirs differ.
AxisLabel common_label(std::span<const AxisLabel> labels);

/// For a result of `shape` to which the tensors among `operands` were broadcast.
Labels broadcast_labels(std::span<const Value> operands, const Shape& shape);

/// For the matrix product of `a` and `b`, which has `shape`.
Labels product_labels(const Value& a, const Value& b, const Shape& shape);

/// The labels of `x`, seen through `map`.
Labels view_labels(const Value& x, const IndexMap& map);

/// `x[key]`, where `subscripts` are what the items of the key mean.
Value indexed(const Value& x, const std::vector<AdvancedSubscript>& subscripts,
              std::span<const Value> key);

}  // namespace eindb
