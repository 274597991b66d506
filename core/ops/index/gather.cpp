#include "core/ops/gather.h"

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/index/selection.h"
#include "core/ops/view.h"

namespace eindb {

Expr gather(const Expr& x, const std::vector<AdvancedSubscript>& subscripts) {
    if (const auto basic = only_basic(subscripts)) return subscript(x, *basic);

    // Flat, a mask needs one index for each element that it selects instead of one for each axis.
    const std::optional<Expr> mask = lone_mask(x.shape(), subscripts);
    if (mask && mask->rank() > 1 && !x.is_sparse()) {
        Shape merged(x.shape().begin() + static_cast<Index>(mask->rank()) - 1, x.shape().end());
        merged[0] = element_count(mask->shape());
        return gather(reshape(x, merged), {flatten(*mask)});
    }
    return select(x.shape(), subscripts).from(x);
}

Expr take(const Expr& x, const Expr& indices, std::size_t axis) {
    // With nothing to take from before the axis, NumPy does not look at the indices.
    const auto at_axis = x.shape().begin() + static_cast<Index>(axis);
    if (Shape shape(x.shape().begin(), at_axis);
        is_integer(indices.dtype()) && is_empty(whole(shape))) {
        shape.insert(shape.end(), indices.shape().begin(), indices.shape().end());
        shape.insert(shape.end(), at_axis + 1, x.shape().end());
        return reshape(x, shape);
    }
    std::vector<AdvancedSubscript> subscripts(axis, Subscript(Slice{}));
    subscripts.emplace_back(indices.dtype() == DType::boolean ? cast(indices, DType::int64)
                                                              : indices);
    return gather(x, subscripts);
}

Expr take_along_axis(const Expr& x, const Expr& indices, std::size_t axis) {
    if (indices.rank() != x.rank()) {
        fail(ErrorCode::shape_mismatch, "the indices {} must have the rank of the tensor {}",
             to_string(indices.shape()), to_string(x.shape()));
    }
    if (!is_integer(indices.dtype())) {
        fail(ErrorCode::index_error, "the indices must be integers, not {}",
             to_string(indices.dtype()));
    }
    std::vector<AdvancedSubscript> subscripts;
    subscripts.reserve(x.rank());
    for (std::size_t other = 0; other < x.rank(); ++other) {
        subscripts.emplace_back(other == axis ? indices : iota_along(x.shape(), other));
    }
    return gather(x, subscripts);
}

}  // namespace eindb
