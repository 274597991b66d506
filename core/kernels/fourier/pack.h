#pragma once

#include <cmath>
#include <cstddef>

namespace eindb {

/// One real number from each of several rows, which KissFFT takes for a scalar, so that it
/// transforms the rows together in a SIMD vector.
template <class T, std::size_t count>
struct Pack {
    using Real = T;
    static constexpr std::size_t lanes = count;

    T lane [[gnu::vector_size(count * sizeof(T))]];

    Pack() = default;
    Pack(double value) : lane(static_cast<T>(value) - decltype(lane){}) {}

    Pack& operator+=(Pack other) { return lane += other.lane, *this; }
    Pack& operator-=(Pack other) { return lane -= other.lane, *this; }
    Pack& operator*=(Pack other) { return lane *= other.lane, *this; }
    friend Pack operator+(Pack a, Pack b) { return a += b; }
    friend Pack operator-(Pack a, Pack b) { return a -= b; }
    friend Pack operator*(Pack a, Pack b) { return a *= b; }
    friend Pack operator-(Pack a) { return a.lane = -a.lane, a; }

    // KissFFT makes its table of roots with these, when all lanes are equal.
    operator double() const { return lane[0]; }
    friend Pack operator*(std::size_t times, Pack angle) { return times * double{angle}; }
    friend Pack exp(Pack x) { return std::exp(double{x}); }
    friend Pack cos(Pack x) { return std::cos(double{x}); }
    friend Pack sin(Pack x) { return std::sin(double{x}); }
};

}  // namespace eindb
