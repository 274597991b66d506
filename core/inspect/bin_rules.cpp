#include "core/inspect/bin_rules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "core/base/error.h"
#include "core/inspect/histogram.h"
#include "core/inspect/statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/order.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

double value_of(const Expr& x) { return *evaluate(x).data<double>(); }

struct Sample {
    Expr values;  ///< A float64 vector.
    std::pair<double, double> range;
    double count;
    double span;
    double mean;
    double deviation;
};

// Each rule gives the width of a bin, or 0 for just one bin.

double square_root(const Sample& x) { return x.span / std::sqrt(x.count); }

double sturges(const Sample& x) { return x.span / (std::log2(x.count) + 1); }

double rice(const Sample& x) { return x.span / (2 * std::pow(x.count, 1.0 / 3)); }

double scott(const Sample& x) {
    return std::cbrt(24 * std::sqrt(std::numbers::pi) / x.count) * x.deviation;
}

double freedman_diaconis(const Sample& x) {
    const std::array fractions{0.25, 0.75};
    const Expr wanted = leaf(Array::copy_of(DType::float64, {2}, fractions.data()));
    const Array quartiles = evaluate(quantile(x.values, wanted, {0}, false, {}));
    const auto* ends = quartiles.data<double>();
    return 2 * (ends[1] - ends[0]) * std::pow(x.count, -1.0 / 3);
}

double automatic(const Sample& x) {
    return std::min(std::max(freedman_diaconis(x), square_root(x) / 2), sturges(x));
}

double doane(const Sample& x) {
    if (x.count <= 2 || x.deviation == 0) return 0;
    const Expr scores = (x.values - number(x.mean)) / number(x.deviation);
    const double skew = value_of(reduction::mean(scores * scores * scores, {0}));
    const double by_chance = std::sqrt(6 * (x.count - 2) / ((x.count + 1) * (x.count + 3)));
    return x.span / (1 + std::log2(x.count) + std::log2(1 + std::abs(skew) / by_chance));
}

/// The width with the least cross-validated error. Each one that is tried takes a pass.
double stone(const Sample& x) {
    if (x.span == 0) return 0;
    const auto most = std::max<Index>(100, static_cast<Index>(std::sqrt(x.count)));
    double best = 0;
    double least = HUGE_VAL;
    for (Index bins = 1; bins <= most; ++bins) {
        const Array counts = count_in_bins(x.values, equal_bin_edges(x.values, bins, x.range), {});
        double squares = 0;
        for (const Index count : std::span(counts.data<Index>(), counts.size())) {
            squares += std::pow(static_cast<double>(count) / x.count, 2);
        }
        const double width = x.span / static_cast<double>(bins);
        if (const double error = (2 - (x.count + 1) * squares) / width; error < least) {
            least = error;
            best = width;
        }
    }
    return best;
}

struct Rule {
    std::string_view name;
    double (*width)(const Sample&);
};

constexpr auto rules = std::to_array<Rule>({
    {"auto", automatic},
    {"doane", doane},
    {"fd", freedman_diaconis},
    {"rice", rice},
    {"scott", scott},
    {"sqrt", square_root},
    {"stone", stone},
    {"sturges", sturges},
});

}  // namespace

Index bins_by_rule(std::string_view rule, const Expr& x,
                   std::optional<std::pair<double, double>> range) {
    const auto* chosen = std::ranges::find(rules, rule, &Rule::name);
    if (chosen == rules.end()) {
        fail(ErrorCode::bad_request,
             "the rule is 'auto', 'doane', 'fd', 'rice', 'scott', 'sqrt', 'stone' or 'sturges', "
             "not '{:.100}'",
             rule);
    }
    const Array ends = evaluate(cast(leaf(equal_bin_edges(x, 1, range)), DType::float64));
    const auto [low, high] =
        range.value_or(std::pair(ends.data<double>()[0], ends.data<double>()[1]));
    Expr values = cast(flatten(x), DType::float64);
    if (range)
        values = gather(values, {op::gte(values, number(low)) * op::lte(values, number(high))});
    const Statistics found = statistics_of(values);
    if (!found.min || !found.max) return 1;

    const double width = chosen->width({.values = values,
                                        .range = {low, high},
                                        .count = static_cast<double>(found.count),
                                        .span = found.max->real() - found.min->real(),
                                        .mean = static_cast<double>(found.mean()),
                                        .deviation = found.standard_deviation(0)});
    if (width == 0) return 1;
    const double bins =
        std::ceil((high - low) / (is_inexact(x.dtype()) ? width : std::max(width, 1.0)));
    if (!(bins < 0x1p62)) fail(ErrorCode::too_large, "the rule '{}' gives too many bins", rule);
    return std::max<Index>(static_cast<Index>(bins), 1);
}

}  // namespace eindb
