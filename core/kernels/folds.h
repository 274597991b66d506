#pragma once

// Running states that take one element at a time. A state made by `{}` has taken none.

#include <cmath>
#include <limits>

#include "core/base/shape.h"

namespace eindb::fold {

/// The state of an operator `Combine`, which has an `identity`.
template <class Combine>
struct Simple {
    using Element = std::remove_const_t<decltype(Combine::identity)>;
    Element value = Combine::identity;

    void add(Element x) { value = Combine{}(value, x); }
    /// For any number above zero.
    void add_zeros(Index /*count*/) { add(Element{}); }
    void merge(const Simple& other) { add(other.value); }
    Element result() const { return value; }
};

template <class T>
struct Plus {
    static constexpr T identity{};
    T operator()(T a, T b) const { return a + b; }
};

template <class T>
struct Times {
    static constexpr T identity{1};
    T operator()(T a, T b) const { return a * b; }
};

/// The `larger` or else the smaller; NaN if either is.
template <class T, bool larger>
struct Extreme {
    using Limits = std::numeric_limits<T>;
    static constexpr T identity = Limits::has_infinity
                                      ? (larger ? -Limits::infinity() : Limits::infinity())
                                      : (larger ? Limits::min() : Limits::max());
    T operator()(T a, T b) const {
        if constexpr (std::is_floating_point_v<T>) a = std::isnan(b) ? b : a;
        return (larger ? b > a : b < a) ? b : a;
    }
};

/// The same, but NaN only if both are.
template <bool larger>
struct PresentExtreme {
    static constexpr double identity = std::numeric_limits<double>::quiet_NaN();
    double operator()(double a, double b) const {
        a = std::isnan(a) ? b : a;
        return (larger ? b > a : b < a) ? b : a;
    }
};

/// Of the elements that are not NaN.
struct PresentMean {
    using Element = double;
    double count = 0;
    double sum = 0;

    void add(double x) {
        count += std::isnan(x) ? 0 : 1;
        sum += std::isnan(x) ? 0 : x;
    }
    void add_zeros(Index zeros) { count += zeros; }
    double result() const { return sum / count; }
};

/// By Welford's method, which loses nothing to a large mean.
template <bool skips_nan>
struct Variance {
    using Element = double;
    double count = 0;
    double mean = 0;
    /// The sum of the squared deviations.
    double squares = 0;

    void add(double x) {
        if (skips_nan && std::isnan(x)) return;
        const double deviation = x - mean;
        mean += deviation / ++count;
        squares += deviation * (x - mean);
    }
    void add_zeros(Index zeros) { merge({.count = static_cast<double>(zeros)}); }
    void merge(const Variance& other) {
        if (other.count == 0) return;
        const double gap = other.mean - mean;
        const double share = other.count / (count + other.count);
        squares += other.squares + gap * (gap * (count * share));
        mean += gap * share;
        count += other.count;
    }
    double result() const { return squares / count; }
};

}  // namespace eindb::fold
