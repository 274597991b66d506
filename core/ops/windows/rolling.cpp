#include <algorithm>

#include "core/base/error.h"
#include "core/exec/dense/windows.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"
#include "core/ops/windows.h"

namespace eindb {
namespace {

using Rolled = RollingWindow::Statistic;

/// Along the middle axis of three.
class RollingNode final : public Node {
public:
    RollingNode(const Expr& x, const RollingWindow& run, Index before)
        : Node(x.type(), {x}), run_(run), before_(before) {}

    std::string describe() const override {
        return fmt::format("rolling window of {}", run_.length);
    }

    Region demand(std::size_t /*input*/, const Region& window) const override {
        return dense::rolling_demand(type().shape, run_.length, before_, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::rolling(plan.dense(0), run_, before_, plan.window());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& self,
                            const Expr& any_grad) const override {
        const Expr& x = inputs()[0];
        const Expr is_present = op::isfinite(x);
        const Expr grad = where(op::isnan(self), number(0.0), with_layout(any_grad, Layout::dense));
        const Expr counts = over(Rolled::sum, cast(is_present, DType::float64), before_);
        // An element is in the windows that its own window, mirrored, reaches.
        const auto gathered = [&](const Expr& terms) {
            return over(Rolled::sum, terms, run_.length - 1 - before_);
        };
        const auto flow = [&] {
            if (run_.statistic == Rolled::sum) return gathered(grad);
            if (run_.statistic == Rolled::mean) return gathered(grad / counts);
            if (run_.statistic != Rolled::sample_variance) {
                fail(ErrorCode::type_error, "a rolling min or max has no gradient");
            }
            const Expr weights = number(2.0) * grad / (counts - number(1.0));
            return x * gathered(weights) - gathered(weights * over(Rolled::mean, x, before_));
        };
        return where(is_present, flow(), number(0.0));
    }

private:
    Expr over(Rolled statistic, const Expr& x, Index before) const {
        return make_node<RollingNode>(x, RollingWindow{statistic, run_.length, 0}, before);
    }

    RollingWindow run_;
    Index before_;
};

Rolled kernel_statistic(Statistic statistic) {
    switch (statistic) {
        case Statistic::count:
        case Statistic::sum: return Rolled::sum;
        case Statistic::mean: return Rolled::mean;
        case Statistic::min: return Rolled::min;
        case Statistic::max: return Rolled::max;
        case Statistic::var:
        case Statistic::std: return Rolled::sample_variance;
        default:
            fail(ErrorCode::bad_request,
                 "op is 'count', 'sum', 'mean', 'min', 'max', 'var' or 'std'");
    }
}

}  // namespace

Expr rolling(const Expr& x, const Window& window, Statistic statistic, std::size_t axis) {
    if (is_complex(x.dtype())) fail(ErrorCode::type_error, "it takes no complex values");
    // What a window would span beyond the ends changes nothing.
    const Index extent = x.shape()[axis];
    const Index before = std::min(window.before, extent);
    const Index after = std::min(window.length - 1 - window.before, extent);
    const RollingWindow run{kernel_statistic(statistic), before + 1 + after, window.least_count};

    const Expr rows = merge_axes(x, axis, axis + 1);
    const Expr terms = statistic == Statistic::count ? op::eq(rows, rows) : rows;
    const Expr results = make_node<RollingNode>(cast(terms, DType::float64), run, before);
    return reshape(statistic == Statistic::std ? op::sqrt(results) : results, x.shape());
}

}  // namespace eindb
