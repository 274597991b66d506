// The distributions that are drawn by rejection, or by a search, for each element's own parameters.

#include <cmath>
#include <numbers>

#include "core/exec/dense/draws.h"
#include "core/exec/dense/generated.h"

namespace eindb::dense {
namespace {

/// Marsaglia's polar method, which needs no cosine.
double polar_normal(Draws& draws) {
    while (true) {
        const double x = 2 * draws.open_uniform() - 1;
        const double y = 2 * draws.open_uniform() - 1;
        const double square = x * x + y * y;
        if (square < 1) return x * std::sqrt(-2 * std::log(square) / square);
    }
}

/// Marsaglia and Tsang's method. With a shape of 1, the values are simply exponential.
double log_gamma_draw(Draws& draws, double shape) {
    if (shape < 1) {
        const double boost = std::log(draws.open_uniform()) / std::abs(shape);
        return boost + log_gamma_draw(draws, shape + 1);
    }
    if (shape == 1) return std::log(-std::log(draws.open_uniform()));
    if (!std::isfinite(shape)) return shape;
    const double d = shape - 1.0 / 3;
    const double spread = 1 / std::sqrt(9 * d);
    while (true) {
        const double z = polar_normal(draws);
        const double root = 1 + z * spread;
        if (root <= 0) continue;
        const double v = root * root * root;
        const double u = draws.open_uniform();
        if (u < 1 - 0.0331 * (z * z) * (z * z) ||
            std::log(u) < z * z / 2 + d * (1 - v + std::log(v)))
            return std::log(d * v);
    }
}

/// Counts with a mean below this are drawn by summing their probabilities.
constexpr double small_mean = 10;

/// `term` is the probability of 0, and `ratio(k)` that of k over that of k - 1.
template <class Ratio>
double count_by_summing(Draws& draws, double term, const Ratio& ratio) {
    double count = 0;
    double left = draws.open_uniform() - term;
    while (left > 0) {
        term *= ratio(count + 1);
        if (!(term > 0)) break;
        left -= term;
        ++count;
    }
    return count;
}

/// Hörmann's transformed rejection, with his constants for one distribution.
struct Hat {
    double a;
    double b;
    double centre;
    double height;
    /// Below this share of the height, the middle of the hat lies under the distribution.
    double squeeze;
    double highest_count;

    template <class LogProbability>
    double draw(Draws& draws, const LogProbability& log_probability) const {
        while (true) {
            const double u = draws.open_uniform() - 0.5;
            const double v = draws.open_uniform();
            const double margin = 0.5 - std::abs(u);
            const double k = std::floor((2 * a / margin + b) * u + centre);
            if (k < 0 || k > highest_count) continue;
            if (margin >= 0.07 && v <= squeeze) return k;
            if (std::log(v * height / (a / (margin * margin) + b)) <= log_probability(k)) return k;
        }
    }
};

/// The logarithm of the Poisson probability of `k`.
double log_poisson(double k, double mean) {
    if (k < 1000) {
        // Unlike `std::lgamma`, this writes to no global variable.
        int sign = 0;
        return k * std::log(mean) - mean - lgamma_r(k + 1, &sign);
    }
    // For a large count those terms cancel to noise. Stirling's series leaves only small ones.
    const double excess = k - mean;
    return excess - k * std::log1p(excess / mean) - std::log(2 * std::numbers::pi * k) / 2 -
           1 / (12 * k);
}

double poisson_draw(Draws& draws, double mean) {
    if (!std::isfinite(mean)) return mean;
    if (mean < small_mean)
        return count_by_summing(draws, std::exp(-mean), [=](double k) { return mean / k; });
    const double b = 0.931 + 2.53 * std::sqrt(mean);
    const Hat hat{.a = -0.059 + 0.02483 * b,
                  .b = b,
                  .centre = mean + 0.43,
                  .height = 1.1239 + 1.1328 / (b - 3.4),
                  .squeeze = 0.9277 - 3.6224 / (b - 2),
                  .highest_count = INFINITY};
    return hat.draw(draws, [=](double k) { return log_poisson(k, mean); });
}

double binomial_draw(Draws& draws, double n, double p) {
    if (!(n * p >= small_mean)) {
        const double odds = p / (1 - p);
        return count_by_summing(draws, std::exp(n * std::log1p(-p)),
                                [=](double k) { return (n - k + 1) / k * odds; });
    }
    const double deviation = std::sqrt(n * p * (1 - p));
    const double b = 1.15 + 2.53 * deviation;
    const Hat hat{.a = -0.0873 + 0.0248 * b + 0.01 * p,
                  .b = b,
                  .centre = n * p + 0.5,
                  .height = (2.83 + 5.1 / b) * deviation,
                  .squeeze = 0.92 - 4.2 / b,
                  .highest_count = n};
    // But for a constant factor, the successes and the failures are two Poisson counts.
    const auto log_weight = [=](double k) {
        return log_poisson(k, n * p) + log_poisson(n - k, n * (1 - p));
    };
    // This hat is measured against the probability of the mode.
    const double mode = std::floor((n + 1) * p);
    return hat.draw(draws, [=](double k) { return log_weight(k) - log_weight(mode); });
}

template <auto draw, std::size_t... parameter>
Mapping drawing_with(std::uint64_t seed) {
    return [key = Draws::key_of(seed)](std::span<const Array> operands, const Array& out) {
        const auto* positions = operands[0].data<Index>();
        auto* values = out.mutable_data<double>();
        for (Index i = 0, count = out.size(); i < count; ++i) {
            Draws draws(key, positions[i]);
            values[i] = draw(draws, operands[parameter].template data<double>()[i]...);
        }
    };
}

}  // namespace

Mapping log_gamma_draws(std::uint64_t seed) { return drawing_with<log_gamma_draw, 1>(seed); }
Mapping poisson_draws(std::uint64_t seed) { return drawing_with<poisson_draw, 1>(seed); }
Mapping binomial_draws(std::uint64_t seed) { return drawing_with<binomial_draw, 1, 2>(seed); }

}  // namespace eindb::dense
