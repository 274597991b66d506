#include <algorithm>

#include "core/base/error.h"
#include "core/exec/dense/windows.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/ops/windows.h"
#include "core/ops/windows/rolling_node.h"

namespace eindb {
namespace {

using Rolled = RollingWindow::Statistic;

class RollingNode final : public Node {
public:
    RollingNode(const Expr& x, const dense::Rolling& rolling, DType dtype)
        : Node({dtype, x.shape()}, {x}), rolling_(rolling) {}

    std::string describe() const override {
        return fmt::format("rolling window of {}", rolling_.run.length);
    }

    /// Low enough that a result beyond memory is computed again rather than spilled.
    int cost() const override { return 40; }

    Region demand(std::size_t /*input*/, const Region& window) const override {
        return rolling_.demand(type().shape, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return rolling_.of(plan.dense(0), type().dtype, plan.window());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& self,
                            const Expr& any_grad) const override {
        const Expr& x = inputs()[0];
        const Expr is_present = op::isfinite(x);
        const Expr grad = where(op::isnan(self), number(0.0), with_layout(any_grad, Layout::dense));
        const Expr counts = over(Rolled::sum, cast(is_present, DType::float64), rolling_.before);
        // An element is in the windows that its own window, mirrored, reaches.
        const auto gathered = [&](const Expr& terms) {
            return over(Rolled::sum, terms, rolling_.run.length - 1 - rolling_.before);
        };
        const auto flow = [&] {
            if (rolling_.run.statistic == Rolled::sum) return gathered(grad);
            if (rolling_.run.statistic == Rolled::mean) return gathered(grad / counts);
            if (rolling_.run.statistic != Rolled::variance) {
                fail(ErrorCode::type_error, "a rolling min or max has no gradient");
            }
            const Expr weights = number(2.0) * grad / (counts - number(1.0));
            return x * gathered(weights) -
                   gathered(weights * over(Rolled::mean, x, rolling_.before));
        };
        return where(is_present, flow(), number(0.0));
    }

private:
    Expr over(Rolled statistic, const Expr& x, Index before) const {
        return rolled(x, {statistic, rolling_.run.length, 0}, rolling_.axis, before, x.dtype());
    }

    dense::Rolling rolling_;
};

Rolled kernel_statistic(Statistic statistic) {
    switch (statistic) {
        case Statistic::count:
        case Statistic::sum: return Rolled::sum;
        case Statistic::mean: return Rolled::mean;
        case Statistic::min: return Rolled::min;
        case Statistic::max: return Rolled::max;
        case Statistic::var:
        case Statistic::std: return Rolled::variance;
        default:
            fail(ErrorCode::bad_request,
                 "op is 'count', 'sum', 'mean', 'min', 'max', 'var' or 'std'");
    }
}

}  // namespace

Expr rolled(const Expr& x, const RollingWindow& run, std::size_t axis, Index before, DType dtype) {
    byte_count(x.dtype(), x.shape());
    return make_node<RollingNode>(x, dense::Rolling{run, axis, before}, dtype);
}

Expr rolling(const Expr& x, const Window& window, Statistic statistic, std::size_t axis) {
    if (is_complex(x.dtype())) fail(ErrorCode::type_error, "it takes no complex values");
    // What a window would span beyond the ends changes nothing.
    const Index extent = x.shape()[axis];
    const Index before = std::min(window.before, extent);
    const Index after = std::min(window.length - 1 - window.before, extent);
    // The extreme of nothing is NaN.
    const bool is_extreme = statistic == Statistic::min || statistic == Statistic::max;
    const RollingWindow run{kernel_statistic(statistic), before + 1 + after,
                            std::max<Index>(window.least_count, is_extreme ? 1 : 0)};

    const Expr values = with_layout(x, Layout::dense);
    const Expr terms = statistic == Statistic::count ? op::eq(values, values) : values;
    const Expr results = rolled(cast(terms, DType::float64), run, axis, before, DType::float64);
    return statistic == Statistic::std ? op::sqrt(results) : results;
}

}  // namespace eindb
