#include "core/ops/order/quantile_methods.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <vector>

#include "core/base/error.h"
#include "core/ops/elementwise.h"

namespace eindb {
namespace {

using In = const Expr&;

Expr rounded_up(In x) { return -op::floor(-x); }

Expr linear(In q, In n) { return q * (n - number(1.0)); }

Expr inverted_cdf(In q, In n) { return rounded_up(n * q - number(1.0)); }

Expr averaged_inverted_cdf(In q, In n) {
    return (inverted_cdf(q, n) + op::floor(n * q)) * number(0.5);
}

Expr midpoint(In q, In n) {
    return (op::floor(linear(q, n)) + rounded_up(linear(q, n))) * number(0.5);
}

/// The k-th value, counted from 1, stands for the fraction (k - alpha) / (n + 1 - alpha - beta).
Expr continuous(In q, In n, double alpha, double beta) {
    return n * q + (number(alpha) + q * number(1 - alpha - beta)) - number(1.0);
}

constexpr auto methods = std::to_array<QuantileMethod>({
    {"linear", true, linear},
    {"lower", false, [](In q, In n) { return op::floor(linear(q, n)); }},
    {"higher", false, [](In q, In n) { return rounded_up(linear(q, n)); }},
    {"nearest", false, [](In q, In n) { return op::rint(linear(q, n)); }},
    {"midpoint", true, midpoint},
    {"inverted_cdf", false, inverted_cdf},
    {"averaged_inverted_cdf", true, averaged_inverted_cdf},
    {"closest_observation", false, [](In q, In n) { return op::rint(n * q) - number(1.0); }},
    {"interpolated_inverted_cdf", true, [](In q, In n) { return continuous(q, n, 0, 1); }},
    {"hazen", true, [](In q, In n) { return continuous(q, n, 0.5, 0.5); }},
    {"weibull", true, [](In q, In n) { return continuous(q, n, 0, 0); }},
    {"median_unbiased", true, [](In q, In n) { return continuous(q, n, 1.0 / 3, 1.0 / 3); }},
    {"normal_unbiased", true, [](In q, In n) { return continuous(q, n, 0.375, 0.375); }},
});

}  // namespace

const QuantileMethod& quantile_method(std::string_view name) {
    std::vector<std::string_view> names;
    for (const QuantileMethod& method : methods) {
        if (method.name == name) return method;
        names.push_back(method.name);
    }
    fail(ErrorCode::bad_request, "the method is one of '{}', not '{:.100}'",
         fmt::to_string(fmt::join(names, "', '")), name);
}

}  // namespace eindb
