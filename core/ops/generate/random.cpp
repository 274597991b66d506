#include "core/ops/generate/random.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/generated.h"

namespace eindb {
namespace {

/// One element's own stream of random numbers: SplitMix64, started from a hash of key and position.
class Draws {
public:
    Draws(std::uint64_t key, Index position)
        : state_(mix(key + static_cast<std::uint64_t>(position) * increment) ^ key) {}

    static std::uint64_t key_of(std::uint64_t seed) { return mix(seed + increment); }

    std::uint64_t bits() { return mix(state_ += increment); }

    /// In [0, 1).
    double uniform() { return static_cast<double>(static_cast<Index>(bits() >> 11U)) * 0x1p-53; }
    double exponential() { return -std::log(1 - uniform()); }

    /// Box and Muller's method.
    double normal() {
        const double radius = std::sqrt(2 * exponential());
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

    static std::uint64_t mix(std::uint64_t z) {
        z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
        return z ^ (z >> 31U);
    }

    std::uint64_t state_;
};

template <class Draw>
Generator drawing(std::uint64_t seed, Draw draw) {
    return [key = Draws::key_of(seed), draw](const Range& positions, void* out) {
        auto* values = static_cast<std::invoke_result_t<Draw, Draws>*>(out);
        for (Index i = 0; i < positions.count; ++i) values[i] = draw(Draws(key, positions.at(i)));
    };
}

int significand_bits(DType dtype) {
    switch (dtype) {
        case DType::bfloat16: return 8;
        case DType::float16: return 11;
        case DType::float32: return 24;
        case DType::float64: return 53;
        default: fail(ErrorCode::type_error, "the dtype must be a float, not {}", to_string(dtype));
    }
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

Expr random_uniform(const Shape& shape, DType dtype, std::uint64_t seed) {
    const int bits = significand_bits(dtype);
    const auto draw = [bits, scale = std::ldexp(1.0, -bits)](Draws draws) {
        return static_cast<double>(static_cast<Index>(draws.bits() >> (64 - bits))) * scale;
    };
    return cast(generated("random uniform", DType::float64, shape, 4, drawing(seed, draw)), dtype);
}

Expr random_normal(const Shape& shape, std::uint64_t seed) {
    return generated("random normal", DType::float64, shape, 100,
                     drawing(seed, [](Draws draws) { return draws.normal(); }));
}

Expr random_truncated_normal(const Shape& shape, double low, double high, std::uint64_t seed) {
    constexpr double far = 1e300;
    if (!(low <= high && low < far && high > -far)) {
        fail(ErrorCode::bad_request, "no value lies from {} to {} deviations off the mean", low,
             high);
    }
    const auto draw = [low, high](Draws draws) {
        return high < 0 ? -truncated_draw(draws, -high, -low) : truncated_draw(draws, low, high);
    };
    return generated("random truncated normal", DType::float64, shape, 200, drawing(seed, draw));
}

Expr random_integers(const Shape& shape, std::uint64_t highest, std::uint64_t seed) {
    const std::uint64_t choices = highest + 1;
    // Redrawing the values below 2^64 mod `choices` leaves a whole number of each remainder.
    const std::uint64_t surplus = choices == 0 ? 0 : -choices % choices;
    const auto draw = [choices, surplus](Draws draws) {
        std::uint64_t bits = draws.bits();
        while (bits < surplus) bits = draws.bits();
        return choices == 0 ? bits : bits % choices;
    };
    return generated("random integers", DType::uint64, shape, 20, drawing(seed, draw));
}

}  // namespace eindb
