#include <algorithm>
#include <cmath>

#include "core/base/axes.h"
#include "core/ops/elementwise.h"
#include "core/ops/rewrite/one_pass.h"
#include "core/ops/rewrite/patterns.h"
#include "core/ops/shape/concatenate_node.h"
#include "core/ops/view.h"
#include "core/ops/windows/rolling_node.h"
#include "core/ops/windows/sliding_node.h"

namespace eindb {
namespace {

/// Reducing a shorter window directly is as fast, unless that would have to make the padding too.
constexpr Index shortest_rolled_window = 16;
/// Below this, sums of 32-bit integers are exact in float64.
constexpr Index longest_exact_window = Index{1} << 20U;

struct WindowAxis {
    std::size_t axis = 0;
    Index length = 0;

    bool operator==(const WindowAxis&) const = default;
};

/// What `x` is windows of, on its last `count` axes, which it lists from the last.
std::optional<std::pair<Expr, std::vector<WindowAxis>>> as_windows(Expr x, std::size_t count) {
    const std::size_t rank = x.rank() - count;
    std::vector<WindowAxis> windows;
    while (windows.size() < count) {
        const auto* node = pending_as<SlidingNode>(x);
        if (node == nullptr || node->axis() >= rank) return std::nullopt;
        windows.push_back({node->axis(), node->length()});
        x = Expr(node->inputs()[0]);
    }
    return std::pair(std::move(x), std::move(windows));
}

/// A tensor with one value added on either side along an axis.
struct Padded {
    Expr x;
    Index before = 0;
    Index after = 0;
    double value = 0;
};

/// With no padding, unless the windows along the axis could do without the copies.
Padded as_padded(const Expr& x, const WindowAxis& window) {
    const auto* node = pending_as<ConcatenateNode>(x);
    if (node == nullptr || node->axis() != window.axis || node->inputs().size() > 3) return {x};
    std::optional<Padded> padded;
    std::optional<Scalar> margin;
    Index before = 0;
    for (const Expr& part : node->inputs()) {
        const std::optional<Scalar> value = uniform_value(part);
        if (!value) {
            if (padded || part.is_sparse()) return {x};
            padded = Padded{part, before};
        } else if (has_same_bits(*value, margin.value_or(*value))) {
            margin = value;
            (padded ? padded->after : before) += part.shape()[window.axis];
        } else {
            return {x};
        }
    }
    if (!padded || !margin || padded->before + padded->after >= window.length) return {x};
    padded->value = margin->real();
    return *padded;
}

/// Empty where rolling would not give the reduction's values.
std::optional<RollingWindow> run_for(const Reduced& reduced) {
    using Rolled = RollingWindow::Statistic;
    const auto [statistic, skips_nan] = reduced.aggregate;
    RollingWindow run{
        .skips = skips_nan ? RollingWindow::Skips::nan : RollingWindow::Skips::nothing,
        .ddof = reduced.ddof};
    switch (statistic) {
        case Statistic::sum: run.statistic = Rolled::sum; break;
        case Statistic::mean: run.statistic = Rolled::mean; break;
        case Statistic::min: run.statistic = Rolled::min; break;
        case Statistic::max: run.statistic = Rolled::max; break;
        case Statistic::var: run.statistic = Rolled::variance; break;
        case Statistic::std: run.statistic = Rolled::deviation; break;
        default: return std::nullopt;
    }
    if (skips_nan)
        run.least_count = std::max<Index>(static_cast<Index>(std::floor(reduced.ddof)) + 1, 1);
    const bool is_spread = statistic == Statistic::var || statistic == Statistic::std;
    const bool is_separable = !is_spread && !(statistic == Statistic::mean && skips_nan);
    const DType dtype = reduced.x.dtype();
    const bool is_exact = is_float(dtype) || (item_size(dtype) <= 4 &&
                                              cell_count(pick(reduced.x.shape(), reduced.axes)) <
                                                  longest_exact_window);
    return is_exact && (reduced.axes.size() == 1 || is_separable) ? std::optional(run)
                                                                  : std::nullopt;
}

}  // namespace

std::optional<Expr> roll_in_one_pass(const Expr& x) {
    const std::optional<Reduced> reduced = as_reduced(x);
    if (!reduced || reduced->axes.empty()) return std::nullopt;
    const std::size_t count = reduced->axes.size();
    const std::size_t rank = reduced->x.rank() - count;
    if (rank == 0 || reduced->axes != axis_run(rank, count)) return std::nullopt;

    // A function of windows is windows of that function.
    std::vector<WindowAxis> windows;
    std::optional<Expr> values = Merger([&](const Merger::Parts& parts) -> std::optional<Expr> {
                                     const auto found = as_windows(parts[0], count);
                                     if (!found || (!windows.empty() && windows != found->second))
                                         return std::nullopt;
                                     windows = found->second;
                                     return found->first;
                                 }).merge({reduced->x});
    std::optional<RollingWindow> run = run_for(*reduced);
    if (!values || windows.empty() || !run) return std::nullopt;
    if (cell_count(pick(reduced->x.shape(), reduced->axes)) < shortest_rolled_window &&
        as_padded(*values, windows[0]).x.is(*values))
        return std::nullopt;

    for (const WindowAxis& window : windows) {
        const Padded padded = as_padded(*values, window);
        const Index extent = values->shape()[window.axis] - window.length + 1;
        run->length = window.length;
        run->padding = padded.value;
        const DType dtype = &window == &windows.back() ? x.dtype() : DType::float64;
        values = narrow(rolled(padded.x, *run, window.axis, padded.before, dtype), window.axis, 0,
                        extent);
    }
    return reshape(*values, x.shape());
}

}  // namespace eindb
