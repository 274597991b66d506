#include <fmt/format.h>

#include "core/base/error.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/elementwise.h"
#include "core/ops/shape/concatenate_node.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

void check_parts_exist(const std::vector<Expr>& parts) {
    if (parts.empty()) fail(ErrorCode::bad_request, "there must be at least one tensor to join");
}

}  // namespace

std::string ConcatenateNode::describe() const {
    return fmt::format("concatenate on axis {}", axis());
}

TensorPtr ConcatenateNode::lower(const Lowering& plan) const {
    if (type().layout == Layout::sparse) {
        std::vector<SparsePtr> parts(inputs().size());
        for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = plan.sparse(i);
        return sparse::concatenate(std::move(parts), axis());
    }
    std::vector<DensePtr> parts(inputs().size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = plan.dense(i);
    return dense::concatenate(type(), std::move(parts), seams_, plan.window());
}

std::optional<Expr> ConcatenateNode::vjp(std::size_t input, const Expr& /*self*/,
                                         const Expr& grad) const {
    return narrow(grad, axis(), seams_.offsets[input], inputs()[input].shape()[axis()]);
}

Expr concatenate(const std::vector<Expr>& parts, std::size_t axis) {
    check_parts_exist(parts);
    TensorType type{result_dtype(parts), parts[0].shape(), Layout::sparse};
    normalize_axis(static_cast<Index>(axis), type.shape.size());

    dense::Seams seams{axis};
    std::vector<Expr> promoted;
    for (const Expr& part : parts) {
        if (part.rank() == type.shape.size()) type.shape[axis] = part.shape()[axis];
        if (part.shape() != type.shape) {
            fail(ErrorCode::shape_mismatch,
                 "cannot join {} and {} on axis {}: all other axes must match",
                 to_string(parts[0].shape()), to_string(part.shape()), axis);
        }
        if (!part.is_sparse()) type.layout = Layout::dense;
        seams.offsets.push_back(checked_add(seams.offsets.back(), part.shape()[axis]));
        promoted.push_back(cast(part, type.dtype));
    }
    type.shape[axis] = seams.offsets.back();
    return make_node<ConcatenateNode>(std::move(type), std::move(promoted), std::move(seams));
}

Expr stack(const std::vector<Expr>& parts, std::size_t axis) {
    check_parts_exist(parts);
    std::vector<Expr> expanded;
    for (const Expr& part : parts) {
        if (part.shape() != parts[0].shape()) {
            fail(ErrorCode::shape_mismatch, "cannot stack {} and {}: the shapes must be equal",
                 to_string(parts[0].shape()), to_string(part.shape()));
        }
        expanded.push_back(expand_dims(part, {axis}));
    }
    return concatenate(expanded, axis);
}

}  // namespace eindb
