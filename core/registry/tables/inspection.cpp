#include <limits>

#include "core/base/error.h"
#include "core/inspect/array_text.h"
#include "core/inspect/bin_rules.h"
#include "core/inspect/histogram.h"
#include "core/inspect/summary.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/scaling.h"
#include "core/ops/gather.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Value run_summary(const Call& call) {
    const std::string& format = call["format"].to_text();
    if (format == "json") return summary_value(call.tensor("x"));
    if (format != "txt")
        fail(ErrorCode::bad_request, "format must be 'txt' or 'json', not '{}'", format);
    return summary_text(call.tensor("x"), {.depth = call["depth"].to_index(),
                                           .verbose = call["verbose"].to_bool(),
                                           .color = call["color"].to_bool()});
}

Value run_to_string(const Call& call) {
    const Value& threshold = call["threshold"];
    return array_text(call.tensor("x"), threshold.is_none() ? std::numeric_limits<Index>::max()
                                                            : threshold.to_index());
}

/// Each mask is false at zero where it can be, so that a sparse tensor's mask is sparse.
Expr mask_of_kind(const Expr& x, const std::string& kind) {
    const auto compared = [&](const ElementwiseOp& comparison, const Scalar& bound) {
        return comparison(x, number(bound));
    };
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (kind == "nan") return op::isnan(x);
    if (kind == "inf") return op::isinf(x);
    if (kind == "positive_inf") return compared(op::eq, Scalar::floating(infinity));
    if (kind == "negative_inf") return compared(op::eq, Scalar::floating(-infinity));
    if (kind == "zero") return compared(op::eq, Scalar::integer(0));
    if (kind == "positive") return compared(op::gt, Scalar::integer(0));
    if (kind == "negative") return compared(op::lt, Scalar::integer(0));
    if (kind == "finite" || kind == "normal") return op::isfinite(x);
    if (kind == "abnormal") return op::logical_or(mask_of_kind(x, "nan"), mask_of_kind(x, "inf"));
    fail(ErrorCode::bad_request,
         "unknown kind '{}'; the kinds are nan, inf, positive_inf, negative_inf, zero, positive, "
         "negative, finite, normal and abnormal",
         kind);
}

Value run_check(const Call& call) {
    const Expr x = call.tensor("x");
    const auto* kind = call["kind"].get<std::string>();
    const Expr mask =
        kind != nullptr ? mask_of_kind(x, *kind) : broadcast_to(call.tensor("kind"), x.shape());
    if (call["limit"].is_none()) return argwhere(mask);
    const Index limit = call["limit"].to_index();
    if (limit < 0) fail(ErrorCode::bad_request, "limit must not be negative, but is {}", limit);
    return argwhere(mask, limit);
}

Array histogram_edges(const Call& call) {
    const auto* rule = call["bins"].get<std::string>();
    require_numeric(call.tensor("x").dtype());
    if (rule == nullptr && call.tensor("bins").rank() > 0) {
        require_numeric(call.tensor("bins").dtype());
        return evaluate(call.tensor("bins"));
    }
    if (rule != nullptr && !call["weights"].is_none()) {
        fail(ErrorCode::type_error, "no rule gives the bins for weighted values");
    }
    std::optional<std::pair<double, double>> range;
    if (!call["range"].is_none()) {
        const std::vector<Expr> ends = call["range"].to_tensors();
        if (ends.size() != 2)
            fail(ErrorCode::bad_request, "range must be (low, high), but has {} items",
                 ends.size());
        range = {Value(ends[0]).to_double(), Value(ends[1]).to_double()};
    }
    const Expr x = call.tensor("x");
    const Index bins = rule != nullptr ? bins_by_rule(*rule, x, range) : call["bins"].to_index();
    return equal_bin_edges(x, bins, range);
}

Expr density(const Expr& counts, const Expr& edges) {
    const Index bins = counts.shape()[0];
    const Expr bounds = cast(edges, DType::float64);
    const ScaledSpan widths(narrow(bounds, 0, 0, bins), narrow(bounds, 0, 1, bins));
    const Expr amounts = cast(counts, DType::float64);
    const Expr total = sum(amounts, {0});
    // NumPy divides by the width first, which may leave the range where the density does not.
    const Expr per_width = amounts / widths.length;
    const Expr is_normal = op::isfinite(per_width) * op::gt(op::abs(per_width), number(0x1p-1022));
    return where(is_normal, per_width / total, amounts / total / widths.length) * widths.factor;
}

Value run_histogram(const Call& call) {
    const Array edges = histogram_edges(call);
    const auto weights =
        call["weights"].is_none() ? std::nullopt : std::optional(call.tensor("weights"));
    const Expr counts = leaf(count_in_bins(call.tensor("x"), edges, weights));
    if (call["density"].to_bool()) return Value::tuple({density(counts, leaf(edges)), leaf(edges)});
    return Value::tuple({weights ? cast(counts, weights->dtype()) : counts, leaf(edges)});
}

}  // namespace

Family inspection_family() {
    return {
        "Inspection",
        {
            {.name = "summary",
             .signature = "x, depth=0, verbose=False, color=False, format='txt'",
             .summary = "One line on shape, range, mean, spread and non-finite values; with "
                        "`format='json'`, a dict of them.",
             .gives = Gives::other,
             .run = run_summary},
            {.name = "to_string",
             .signature = "x, threshold=1000",
             .summary = "The values as NumPy prints them, without the middle past `threshold` "
                        "elements; None shows them all.",
             .gives = Gives::other,
             .run = run_to_string},
            {.name = "check",
             .signature = "x, kind|mask, limit=None",
             .summary =
                 "The [n, ndim] coordinates of the values of a kind, such as 'nan', or where "
                 "a mask holds.",
             .run = run_check},
            {.name = "histogram",
             .signature = "x|a, bins=10, range=None, density=False, weights=None",
             .summary = "`(counts, edges)` for that many equal bins, for as many as a rule such as "
                        "'auto' gives, or between the given edges.",
             .gives = Gives::several,
             .run = run_histogram},
            {.name = "histogram_bin_edges",
             .signature = "x|a, bins=10, range=None, weights=None",
             .summary = "The edges that `histogram` would use.",
             .run = [](const Call& call) { return leaf(histogram_edges(call)); }},
        },
    };
}

}  // namespace eindb
