#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/base/shape.h"

namespace eindb::dense {

/// One element's own stream of random numbers: SplitMix64, started from a hash of key and position.
class Draws {
public:
    Draws(std::uint64_t key, Index position)
        : state_(mix(key + static_cast<std::uint64_t>(position) * increment) ^ key) {}

    static std::uint64_t key_of(std::uint64_t seed) { return mix(seed + increment); }

    std::uint64_t bits() { return mix(state_ += increment); }

    /// In [0, 1).
    double uniform() { return static_cast<double>(static_cast<Index>(bits() >> 11U)) * 0x1p-53; }
    /// Never 0 and never 1.
    double open_uniform() {
        return (static_cast<double>(static_cast<Index>(bits() >> 12U)) + 0.5) * 0x1p-52;
    }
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

}  // namespace eindb::dense
