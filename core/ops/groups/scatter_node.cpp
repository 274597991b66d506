#include "core/ops/groups/scatter_node.h"

#include <fmt/format.h>

#include "core/base/axes.h"
#include "core/exec/dense/operations.h"
#include "core/exec/scatter_reduce.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// Without dividing by a zero.
Expr product_of_others_in_bin(const Bins& bins, const Expr& x) {
    const Expr is_zero = cast(op::logical_not(x), DType::int64);
    const Expr factors = where(is_zero, number(1.0), x);
    const Expr other_zeros = bins.spread(bins.fold(Fold::sum, is_zero)) - is_zero;
    return where(other_zeros, number(0.0),
                 bins.spread(bins.fold(Fold::product, factors)) / factors);
}

class ScatterNode final : public Node {
public:
    ScatterNode(Fold fold, const Expr& x, const Bins& bins, DType dtype)
        : Node({dtype, replaced(x.shape(), bins.axis, bins.size), x.layout()}, {x, bins.numbers}),
          fold_(fold),
          axis_(bins.axis) {}

    std::string describe() const override { return fmt::format("reduce into {} bins", size()); }

    bool rereads(std::size_t input) const override {
        return input == 1 && cell_count(type().shape) > static_cast<double>(size());
    }

    Region demand(std::size_t input, const Region& window) const override {
        if (input == 1) return Node::demand(input, window);
        return dense::slices_demand(inputs()[0].shape(), axis_, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        if (inputs()[0].is_sparse()) {
            return scatter_reduce(*plan.sparse(0), axis_, *plan.dense(1), size(), fold_);
        }
        return scatter_reduce(plan.dense(0), axis_, plan.dense(1), size(), fold_, type().dtype,
                              plan.window(), plan.exceeds_cache(0));
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& self,
                            const Expr& any_grad) const override {
        const Bins bins{inputs()[1], size(), axis_};
        const Expr x = cast(with_layout(inputs()[0], Layout::dense), folded_dtype(self.dtype()));
        const Expr grad = cast(with_layout(any_grad, Layout::dense), x.dtype());
        const auto unless_nan = [&](const Expr& y) { return where(op::isnan(x), number(0.0), y); };
        switch (fold_) {
            case Fold::sum: return bins.spread(grad);
            case Fold::product:
                return bins.spread(grad) * op::conj(product_of_others_in_bin(bins, x));
            case Fold::nanmean: return unless_nan(bins.spread(grad / bins.counts(x)));
            case Fold::variance:
            case Fold::nanvariance: {
                const Expr deviation = x - bins.spread(bins.fold(Fold::nanmean, x));
                const Expr flow = deviation * bins.spread(number(2.0) * grad / bins.counts(x));
                return fold_ == Fold::variance ? flow : unless_nan(flow);
            }
            default: {
                // Ties share it equally.
                const Expr is_chosen = op::eq(x, bins.spread(with_layout(self, Layout::dense)));
                const Expr ties = bins.fold(Fold::sum, cast(is_chosen, DType::int64));
                return where(is_chosen, bins.spread(grad / ties), number(0.0));
            }
        }
    }

private:
    Index size() const { return type().shape[axis_]; }

    Fold fold_;
    std::size_t axis_;
};

}  // namespace

Expr Bins::fold(Fold fold, const Expr& x) const {
    return this->fold(fold, x, folded_dtype(x.dtype()));
}

Expr Bins::fold(Fold fold, const Expr& x, DType dtype) const {
    if (x.is_sparse())
        return cast(make_node<ScatterNode>(fold, x, *this, folded_dtype(x.dtype())), dtype);
    byte_count(x.dtype(), x.shape());
    return make_node<ScatterNode>(fold, x, *this, dtype);
}

Expr Bins::sizes(std::size_t rank) const {
    Shape shape(rank, 1);
    shape[axis] = size;
    const Expr ones = full(numbers.shape(), Scalar::integer(1));
    return reshape(Bins{numbers, size, 0}.fold(Fold::sum, ones), shape);
}

Expr Bins::counts(const Expr& x) const {
    if (!is_inexact(x.dtype())) return sizes(x.rank());
    return sizes(x.rank()) - fold(Fold::sum, cast(op::isnan(x), DType::int64));
}

Expr Bins::spread(const Expr& results) const { return take(results, numbers, axis); }

}  // namespace eindb
