#include "core/ops/reduce.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/graph/computed_as.h"
#include "core/graph/node.h"
#include "core/ops/contract.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce/reduced_tensor.h"
#include "core/ops/view.h"
#include "core/sparse/operations.h"

namespace eindb {
namespace {

/// What the two reducing nodes share. The result lacks `axes`, which are ascending.
class ReducingNode : public Node {
public:
    Region demand(std::size_t /*input*/, const Region& window) const final {
        Region region = window;
        for (const std::size_t axis : axes_) {
            region.insert(region.begin() + static_cast<std::ptrdiff_t>(axis),
                          Range{0, x().shape()[axis]});
        }
        return region;
    }

protected:
    ReducingNode(const Expr& x, const Axes& axes, DType dtype, Layout layout)
        : Node({dtype, without_axes(x.shape(), axes),
                axes.size() == x.rank() ? Layout::dense : layout},
               {x}),
          axes_(axes) {}

    const Expr& x() const { return inputs()[0]; }
    const Axes& axes() const { return axes_; }

    std::string described(std::string_view name) const {
        return fmt::format("{} over axes {}", name, to_string(Shape(axes_.begin(), axes_.end())));
    }

    TensorPtr lower_dense(const Lowering& plan, Statistic statistic, double divisor) const {
        check_dense_extent(shape_of(demand(0, plan.window())));
        return reduced_tensor(plan.dense(0), axes_, find_reducer(statistic, x().dtype()), divisor,
                              type().dtype);
    }

    /// A tensor of the result's shape, ready to broadcast against the input.
    Expr aligned(const Expr& result) const { return expand_dims(result, axes_); }

private:
    Axes axes_;
};

struct ReductionTraits {
    std::string_view name;
    Statistic statistic;
    bool needs_elements;
};

const ReductionTraits& traits_of(Reduction reduction) {
    static constexpr std::array<ReductionTraits, 9> traits{{
        {"sum", Statistic::sum, false},
        {"prod", Statistic::prod, false},
        {"mean", Statistic::sum, false},
        {"min", Statistic::min, true},
        {"max", Statistic::max, true},
        {"any", Statistic::max, false},
        {"all", Statistic::min, false},
        {"argmin", Statistic::argmin, true},
        {"argmax", Statistic::argmax, true},
    }};
    return traits[static_cast<std::size_t>(reduction)];
}

bool finds_position(Reduction reduction) {
    return reduction == Reduction::argmin || reduction == Reduction::argmax;
}

Layout reduced_layout(Reduction reduction, const Expr& x) {
    return finds_position(reduction) ? Layout::dense : x.layout();
}

class ReduceNode final : public ReducingNode {
public:
    ReduceNode(Reduction reduction, const Expr& x, const Axes& axes, DType dtype)
        : ReducingNode(x, axes, dtype, reduced_layout(reduction, x)), reduction_(reduction) {}

    std::string describe() const override { return described(traits_of(reduction_).name); }

    TensorPtr lower(const Lowering& plan) const override {
        if (x().is_sparse())
            return sparse::reduce(reduction_, plan.sparse(0), axes(), type().dtype);
        const double divisor = reduction_ == Reduction::mean ? reduced_count(x(), axes()) : 1;
        return lower_dense(plan, traits_of(reduction_).statistic, divisor);
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& self,
                            const Expr& grad) const override {
        switch (reduction_) {
            case Reduction::sum: return broadcast_to(aligned(grad), x().shape());
            case Reduction::mean:
                return broadcast_to(aligned(grad / number(reduced_count(x(), axes()))),
                                    x().shape());
            case Reduction::prod: return aligned(grad) * elementwise("conj", {product_of_others()});
            case Reduction::min:
            case Reduction::max: return shared_among_ties(self, grad);
            default: return std::nullopt;
        }
    }

private:
    /// Dividing the whole product by an element would not do where that is zero.
    Expr product_of_others() const {
        const Expr is_zero = elementwise("logical_not", {x()});
        const Expr factors = where(is_zero, number(1.0), x());
        const Expr no_other_zero = elementwise("eq", {sum(is_zero, axes(), true), is_zero});
        return where(no_other_zero, reduce(Reduction::prod, factors, axes(), true) / factors,
                     number(0.0));
    }

    Expr shared_among_ties(const Expr& self, const Expr& grad) const {
        const Expr is_tied = elementwise("eq", {x(), aligned(self)}) + elementwise("isnan", {x()});
        const Expr ties = cast(sum(is_tied, axes()), grad.dtype());
        return where(is_tied, aligned(grad / ties), number(0.0));
    }

    Reduction reduction_;
};

class VarianceNode final : public ReducingNode {
public:
    VarianceNode(const Expr& x, const Axes& axes, double ddof)
        : ReducingNode(x, axes, x.dtype(), x.layout()), ddof_(ddof) {}

    std::string describe() const override { return described("variance"); }

    TensorPtr lower(const Lowering& plan) const override {
        if (x().is_sparse()) return sparse::variance(plan.sparse(0), axes(), ddof_, type().dtype);
        return lower_dense(plan, Statistic::variance, divisor());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Expr deviations = x() - reduce(Reduction::mean, x(), axes(), true);
        return deviations * aligned(grad * number(2 / divisor()));
    }

private:
    double divisor() const { return std::max(reduced_count(x(), axes()) - ddof_, 0.0); }

    double ddof_;
};

/// Only ever a shortcut, so it needs no gradient.
class SquaresNode final : public ReducingNode {
public:
    SquaresNode(const Expr& x, const Axes& axes)
        : ReducingNode(x, axes, x.dtype(), Layout::dense) {}

    std::string describe() const override { return described("sum of squares"); }
    TensorPtr lower(const Lowering& plan) const override {
        return lower_dense(plan, Statistic::squares, 1);
    }
};

DType widest_integer(DType dtype) { return is_unsigned(dtype) ? DType::uint64 : DType::int64; }

DType reduced_dtype(Reduction reduction, DType dtype) {
    switch (reduction) {
        case Reduction::sum:
        case Reduction::prod: return is_inexact(dtype) ? dtype : widest_integer(dtype);
        case Reduction::mean: return is_inexact(dtype) ? dtype : DType::float64;
        case Reduction::min:
        case Reduction::max: return dtype;
        case Reduction::any:
        case Reduction::all: return DType::boolean;
        case Reduction::argmin:
        case Reduction::argmax: break;
    }
    return DType::int64;
}

Axes ascending(Axes axes) {
    std::sort(axes.begin(), axes.end());
    return axes;
}

/// A result that was dense only for its rank of 0 takes `layout` again.
Expr with_kept_axes(const Expr& result, const Axes& axes, Layout layout) {
    return axes.empty() ? result : with_layout(expand_dims(result, axes), layout);
}

void require_elements(Reduction reduction, const Expr& x, const Axes& axes) {
    for (const std::size_t axis : axes) {
        if (x.shape()[axis] != 0) continue;
        fail(ErrorCode::shape_mismatch, "{} of nothing is undefined: axis {} of {} is empty",
             traits_of(reduction).name, axis, to_string(x.type()));
    }
}

/// A sum of squares or of products need not make them first.
std::optional<Expr> shortcut_to_sum(const Expr& x, const Axes& axes) {
    if (!is_inexact(x.dtype()) || x.node().held()) return std::nullopt;
    const std::vector<Expr>& factors = x.node().inputs();
    if (is_result_of(x, "square") && is_float(x.dtype()) && !x.is_sparse()) {
        return make_node<SquaresNode>(factors[0], axes);
    }
    return is_result_of(x, "mul") ? sum_of_products(factors[0], factors[1], axes) : std::nullopt;
}

Expr reduce_away(Reduction reduction, const Expr& x, const Axes& axes) {
    if (traits_of(reduction).needs_elements) require_elements(reduction, x, axes);
    const DType dtype = reduced_dtype(reduction, x.dtype());
    // Sums widen their elements themselves, and positions need no cast.
    const bool reads_as_is = reduction == Reduction::sum || finds_position(reduction);
    const Expr operand = cast(x, compute_dtype(reads_as_is ? x.dtype() : dtype));
    const Expr result =
        cast(make_node<ReduceNode>(reduction, operand, axes, compute_dtype(dtype)), dtype);
    const auto faster = reduction == Reduction::sum ? shortcut_to_sum(x, axes) : std::nullopt;
    return faster ? computed_as(result, with_layout(*faster, result.layout())) : result;
}

}  // namespace

double reduced_count(const Expr& x, const Axes& axes) {
    double count = 1;
    for (const std::size_t axis : axes) {
        if (x.shape()[axis] == 0) return 0;
        count *= static_cast<double>(x.shape()[axis]);
    }
    return count;
}

Expr reduce(Reduction reduction, const Expr& x, const Axes& axes, bool keepdims) {
    const Axes sorted = ascending(axes);
    const Expr result = reduce_away(reduction, x, sorted);
    return keepdims ? with_kept_axes(result, sorted, reduced_layout(reduction, x)) : result;
}

Expr variance(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    if (is_complex(x.dtype())) {
        return variance(elementwise("real", {x}), axes, keepdims, ddof) +
               variance(elementwise("imag", {x}), axes, keepdims, ddof);
    }
    const Axes sorted = ascending(axes);
    const DType dtype = reduced_dtype(Reduction::mean, x.dtype());
    const Expr result =
        cast(make_node<VarianceNode>(cast(x, compute_dtype(dtype)), sorted, ddof), dtype);
    return keepdims ? with_kept_axes(result, sorted, x.layout()) : result;
}

}  // namespace eindb
