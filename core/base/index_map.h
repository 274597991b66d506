#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "core/base/region.h"

namespace eindb {

/// Python's `start:stop:step`.
struct Slice {
    std::optional<Index> start;
    std::optional<Index> stop;
    std::optional<Index> step;
};
struct NewAxis {};
struct Ellipsis {};

/// One item of NumPy's basic indexing.
using Subscript = std::variant<Index, Slice, NewAxis, Ellipsis>;

/// Says where each element of a view lies in its input. Slices, transposes, flips, broadcasts and
/// new axes are all such maps, and compose into one.
struct IndexMap {
    /// The input's index on one axis is `offset + step * output[follows]`, or just `offset`.
    struct InputAxis {
        Index offset = 0;
        Index step = 1;
        std::optional<std::size_t> follows;

        bool operator==(const InputAxis&) const = default;
    };

    /// No two follow the same output axis. An output axis that none follows is broadcast.
    std::vector<InputAxis> input_axes;
    Shape shape;

    static IndexMap identity(const Shape& shape);
    /// Throws `index_error`.
    static IndexMap subscripted(const Shape& input, const std::vector<Subscript>& subscripts);
    static IndexMap sliced(const Region& region);
    static IndexMap permuted(const Shape& input, const Axes& permutation);
    /// Throws `shape_mismatch`.
    static IndexMap broadcast(const Shape& input, const Shape& shape);

    /// The map that views this one's output through `next`.
    IndexMap then(const IndexMap& next) const;

    /// The input elements behind `region` of the output.
    Region input_region(const Region& region) const;

    /// Whether some input element appears more than once.
    bool repeats() const;
    /// Whether axes longer than 1 change their order.
    bool reorders() const;

    bool operator==(const IndexMap&) const = default;
};

}  // namespace eindb
