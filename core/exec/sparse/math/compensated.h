#pragma once

#include <cmath>

#include "core/base/element.h"

namespace eindb::sparse {

/// A running sum that keeps what rounding takes from each addition, so that its error does not
/// grow with the number of terms. Integers just wrap.
template <class T>
struct CompensatedSum {
    T sum{};

    void add(T term) { sum += term; }
    void add(const CompensatedSum& other) { add(other.sum); }
    T value() const { return sum; }
};

template <>
struct CompensatedSum<double> {
    double sum = 0;
    double lost = 0;

    void add(double term) {
        const double rounded = sum + term;
        const double from_term = rounded - sum;
        lost += (sum - (rounded - from_term)) + (term - from_term);
        sum = rounded;
    }
    void add(const CompensatedSum& other) {
        add(other.sum);
        lost += other.lost;
    }
    /// After an infinity, what was lost is NaN.
    double value() const { return std::isfinite(sum) ? sum + lost : sum; }
};

/// The extra bits of a double are compensation enough.
template <>
struct CompensatedSum<float> {
    double sum = 0;

    void add(float term) { sum += term; }
    void add(const CompensatedSum& other) { sum += other.sum; }
    double value() const { return sum; }
};

template <>
struct CompensatedSum<Complex128> {
    CompensatedSum<double> real;
    CompensatedSum<double> imag;

    void add(Complex128 term) {
        real.add(term.real());
        imag.add(term.imag());
    }
    void add(const CompensatedSum& other) {
        real.add(other.real);
        imag.add(other.imag);
    }
    Complex128 value() const { return {real.value(), imag.value()}; }
};

}  // namespace eindb::sparse
