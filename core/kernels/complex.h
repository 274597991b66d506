#pragma once

#include <cmath>
#include <complex>

namespace eindb {

template <class T>
bool has_nan(std::complex<T> z) {
    return std::isnan(z.real()) || std::isnan(z.imag());
}

/// NumPy's order: by real parts, then by imaginary ones. Nothing is ordered with a NaN.
template <class T>
bool precedes(std::complex<T> a, std::complex<T> b) {
    if (has_nan(a) || has_nan(b)) return false;
    return a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag());
}

/// The schoolbook product, as NumPy's. C++'s own calls a library routine to mend infinities.
template <class T>
std::complex<T> plain_product(std::complex<T> a, std::complex<T> b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace eindb
