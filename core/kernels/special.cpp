// Special functions that have no vector form. Each is computed in double precision.

#include <cmath>
#include <limits>
#include <numbers>

#include "core/kernels/loops-inl.h"

namespace eindb {
namespace {

/// Unlike `std::lgamma`, this writes to no global variable.
double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

/// By reflection and recurrence up to where the asymptotic series is exact.
double digamma(double x) {
    using std::numbers::pi;
    if (x <= 0) return digamma(1 - x) - pi / std::tan(pi * (x - std::floor(x)));
    double steps = 0;
    while (x < 16) steps += 1 / x++;
    const double r = 1 / (x * x);
    const double tail =
        r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r * (1. / 132)))));
    return std::log(x) - 0.5 / x - tail - steps;
}

/// The modified Bessel function of the first kind, of order 0 or 1, for an `x` that is not
/// negative.
double bessel_i(int order, double x) {
    if (!std::isfinite(x)) return x;
    constexpr double negligible = std::numeric_limits<double>::epsilon() / 4;
    const bool is_small = x < 20;
    double sum = 1;
    double term = 1;
    for (int k = 1; std::abs(term) > negligible * sum; ++k) {
        term *= is_small ? x * x / (4 * k * (k + order))
                         : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
        sum += term;
    }
    if (is_small) return order == 0 ? sum : sum * x / 2;
    const double root = std::exp(x / 2);
    return root * (sum / std::sqrt(2 * std::numbers::pi) / std::sqrt(x)) * root;
}

double log2_of_sum(double a, double b) {
    if (a == b) return a + 1;  // Equal infinities have no difference.
    return (a > b ? a : b) + std::log1p(std::exp2(-std::abs(a - b))) * std::numbers::log2e;
}

}  // namespace

KernelTable special_kernels() {
    using HWY_NAMESPACE::floats, HWY_NAMESPACE::row;
    static constexpr std::array table{
        row<floats>("erfc", []<class T>(T x) -> T { return std::erfc(double{x}); }),
        row<floats>("gammaln", []<class T>(T x) -> T { return log_gamma(x); }),
        row<floats>("digamma", []<class T>(T x) -> T { return digamma(x); }),
        row<floats>("i0", []<class T>(T x) -> T { return bessel_i(0, std::abs(x)); }),
        row<floats>("i1",
                    []<class T>(T x) -> T { return std::copysign(bessel_i(1, std::abs(x)), x); }),
        row<floats>("logaddexp2", []<class T>(T a, T b) -> T { return log2_of_sum(a, b); }),
    };
    return table;
}

}  // namespace eindb
