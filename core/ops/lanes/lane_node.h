#pragma once

#include <vector>

#include "core/graph/node.h"

namespace eindb {

/// A node that needs one whole lane at a time: a row to sort, a matrix to factor. Axis 0 of its
/// inputs and of its result counts the lanes, of which there may be more than memory holds. It is
/// computed when it is lowered, which throws `too_large` if even one lane does not fit.
class LaneNode : public Node {
public:
    Region demand(std::size_t input, const Region& window) const final;
    TensorPtr lower(const Lowering& plan) const final;

protected:
    using Node::Node;

    /// The most memory that `compute` takes for each lane, besides `out`.
    virtual Index working_bytes() const = 0;

    /// Fills the contiguous `out`, which is not empty, with the results for `lanes`. Several
    /// threads call it at once.
    virtual void compute(const std::vector<DensePtr>& operands, const Range& lanes,
                         const Array& out) const = 0;
};

/// All of `x` on its other axes, at `lanes` on the first.
Region lane_region(const Shape& shape, const Range& lanes);

/// The shape of the boxes in which to read `x`, which may be too large to walk as a whole.
Shape box_shape(const DenseTensor& x);

/// A contiguous copy of those elements, which the caller may overwrite.
Array read_lanes(const DenseTensor& x, const Range& lanes);

}  // namespace eindb
