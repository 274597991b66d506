#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/exec/dense/operations.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/shape/reshape_node.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// The size of `whole_shape` divided by that of `part`, if it divides. Cancelling factors keeps
/// this exact for sparse shapes, whose sizes may pass 2^64.
std::optional<Index> size_ratio(Shape whole_shape, Shape part) {
    if (is_empty(whole(part))) return std::nullopt;
    if (is_empty(whole(whole_shape))) return 0;
    for (Index& below : part) {
        for (Index& above : whole_shape) {
            const Index common = std::gcd(above, below);
            above /= common;
            below /= common;
        }
        if (below != 1) return std::nullopt;
    }
    return element_count(whole_shape);
}

Shape resolve_shape(const Expr& x, const Shape& requested) {
    Shape shape = requested;
    const auto unknown = std::ranges::find(shape, -1);
    if (unknown != shape.end()) *unknown = 1;
    if (std::ranges::any_of(shape, [](Index extent) { return extent < 0; })) {
        fail(ErrorCode::bad_request,
             "in the shape {}, only one extent may be negative, and it must be -1",
             to_string(requested));
    }

    const auto ratio = size_ratio(x.shape(), shape);
    if (unknown != shape.end() && ratio) {
        *unknown = *ratio;
        return shape;
    }
    const bool both_empty = is_empty(whole(shape)) && is_empty(whole(x.shape()));
    if (unknown == shape.end() && (ratio == 1 || both_empty)) return shape;
    fail(ErrorCode::shape_mismatch, "cannot reshape {} to {}", to_string(x.type()),
         to_string(requested));
}

}  // namespace

TensorPtr ReshapeNode::lower(const Lowering& plan) const {
    if (inputs()[0].is_sparse()) return sparse::reshape(plan.sparse(0), type().shape);
    return dense::reshape(plan.dense(0), type().shape, plan.window());
}

Region ReshapeNode::demand(std::size_t /*input*/, const Region& window) const {
    return dense::reshape_demand(inputs()[0].shape(), type().shape, window);
}

std::optional<Expr> ReshapeNode::vjp(std::size_t /*input*/, const Expr& /*self*/,
                                     const Expr& grad) const {
    return reshape(grad, inputs()[0].shape());
}

Expr reshape(const Expr& x, const Shape& shape) {
    Shape resolved = resolve_shape(x, shape);
    if (resolved == x.shape()) return x;
    if (const auto map = dense::unit_axes_map(x.shape(), resolved)) return view(x, *map);
    return make_node<ReshapeNode>(x, std::move(resolved));
}

Expr flatten(const Expr& x) { return reshape(x, {-1}); }

}  // namespace eindb
