#include <algorithm>
#include <cmath>

#include "core/exec/dense/draws.h"
#include "core/exec/dense/generated.h"

namespace eindb::dense {
namespace {

template <class Draw>
Generator drawing(std::uint64_t seed, Draw draw) {
    return [key = Draws::key_of(seed), draw](const Range& positions, void* out) {
        auto* values = static_cast<std::invoke_result_t<Draw, Draws>*>(out);
        for (Index i = 0; i < positions.count; ++i) values[i] = draw(Draws(key, positions.at(i)));
    };
}

/// Rejection sampling, with whichever proposal accepts at least a third of its draws: flat for a
/// narrow interval, exponential for a tail, and otherwise the normal itself. Needs `high >= 0`.
double truncated_draw(Draws& draws, double low, double high) {
    const double peak = std::max(low, 0.0);
    const double rate = peak / 2 + std::hypot(peak / 2, 1);
    const bool narrow = (high - low) * rate <= 1.5;
    while (true) {
        double x = 0;
        double surprise = 0;  // Minus the logarithm of the chance to accept x.
        if (narrow) {
            x = low + (high - low) * draws.uniform();
            surprise = (x - peak) * (x / 2 + peak / 2);
        } else if (low >= 0) {
            x = low + draws.exponential() / rate;
            surprise = (x - rate) * (x - rate) / 2;
        } else {
            x = draws.normal();
        }
        if (x >= low && x <= high && draws.exponential() >= surprise) return x;
    }
}

}  // namespace

Generator uniform_draws(int bits, std::uint64_t seed) {
    const auto draw = [bits, scale = std::ldexp(1.0, -bits)](Draws draws) {
        return static_cast<double>(static_cast<Index>(draws.bits() >> (64 - bits))) * scale;
    };
    return drawing(seed, draw);
}

Generator normal_draws(std::uint64_t seed) {
    return drawing(seed, [](Draws draws) { return draws.normal(); });
}

Generator truncated_normal_draws(double low, double high, std::uint64_t seed) {
    const auto draw = [low, high](Draws draws) {
        return high < 0 ? -truncated_draw(draws, -high, -low) : truncated_draw(draws, low, high);
    };
    return drawing(seed, draw);
}

Generator integer_draws(std::uint64_t highest, std::uint64_t seed) {
    const std::uint64_t choices = highest + 1;
    // Redrawing the values below 2^64 mod `choices` leaves a whole number of each remainder.
    const std::uint64_t surplus = choices == 0 ? 0 : -choices % choices;
    const auto draw = [choices, surplus](Draws draws) {
        std::uint64_t bits = draws.bits();
        while (bits < surplus) bits = draws.bits();
        return choices == 0 ? bits : bits % choices;
    };
    return drawing(seed, draw);
}

}  // namespace eindb::dense
