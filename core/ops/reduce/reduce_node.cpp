#include "core/ops/reduce/reduce_node.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/exec/dense/reduce.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/elementwise.h"
#include "core/ops/times.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

Layout reduced_layout(const Reduction& reduction, const Expr& x) {
    return reduction.is_dense ? Layout::dense : x.layout();
}

void require_elements(const Reduction& reduction, const Expr& x, const Axes& axes) {
    for (const std::size_t axis : axes) {
        if (x.shape()[axis] != 0) continue;
        fail(ErrorCode::shape_mismatch, "{} of nothing is undefined: axis {} of {} is empty",
             reduction.name, axis, to_string(x.type()));
    }
}

}  // namespace

ReduceNode::ReduceNode(const Reduction& reduction, const Expr& x, Axes axes, DType dtype,
                       double divisor)
    : Node({dtype, without_axes(x.shape(), axes),
            axes.size() == x.rank() ? Layout::dense : reduced_layout(reduction, x)},
           {x}),
      reduction_(&reduction),
      axes_(std::move(axes)),
      divisor_(divisor) {}

std::string ReduceNode::describe() const {
    return fmt::format("{} over axes {}", reduction_->name,
                       to_string(Shape(axes_.begin(), axes_.end())));
}

TensorPtr ReduceNode::lower(const Lowering& plan) const {
    const Expr& x = inputs()[0];
    const std::string_view row = reduction_->kernel.empty() ? reduction_->name : reduction_->kernel;
    const ReductionKernel kernel{&find_reducer(row, x.dtype()), type().dtype, divisor_,
                                 reduction_->unfilled};
    if (x.is_sparse()) return sparse::reduce(plan.sparse(0), axes_, kernel);
    check_dense_extent(shape_of(demand(0, plan.window())));
    return dense::reduce(plan.dense(0), axes_, kernel);
}

Region ReduceNode::demand(std::size_t /*input*/, const Region& window) const {
    Region region = window;
    for (const std::size_t axis : axes_) {
        region.insert(region.begin() + static_cast<std::ptrdiff_t>(axis),
                      Range{0, inputs()[0].shape()[axis]});
    }
    return region;
}

std::optional<Expr> ReduceNode::vjp(std::size_t /*input*/, const Expr& self,
                                    const Expr& grad) const {
    if (reduction_->gradient == nullptr) return std::nullopt;
    return reduction_->gradient({inputs()[0], axes_, self, grad, divisor_});
}

Expr Reduction::operator()(const Expr& x, const Axes& axes, bool keepdims, double ddof) const {
    Axes sorted = axes;
    std::ranges::sort(sorted);
    if (!has_identity) require_elements(*this, x, sorted);

    const DType dtype = typing(x.dtype());
    if (is_time(x.dtype()) && dtype != DType::boolean)
        return reduce_times(*this, x, axes, keepdims);
    const Expr operand = cast(x, compute_dtype(takes_any_dtype ? x.dtype() : dtype));
    const double divisor = averages ? std::max(reduced_count(x, sorted) - ddof, 0.0) : 1;
    Expr result =
        cast(make_node<ReduceNode>(*this, operand, sorted, compute_dtype(dtype), divisor), dtype);
    if (!keepdims || sorted.empty()) return result;
    // A result that was dense only for its rank of 0 takes its layout again.
    return with_layout(expand_dims(result, sorted), reduced_layout(*this, x));
}

double reduced_count(const Expr& x, const Axes& axes) { return cell_count(pick(x.shape(), axes)); }

}  // namespace eindb
