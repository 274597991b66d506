#pragma once

#include <algorithm>
#include <complex>
#include <kissfft/kissfft.hh>
#include <numbers>
#include <vector>

#include "core/base/shape.h"

namespace eindb {

/// The length that KissFFT works at: `length` itself if it has no prime factor above 5, and
/// otherwise one that has none and holds its convolution.
Index padded_dft_length(Index length);

/// exp(-2 pi i turns).
template <class Scalar>
std::complex<Scalar> root_of_unity(double turns) {
    const double angle = -2 * std::numbers::pi * turns;
    return {std::cos(angle), std::sin(angle)};
}

/// The forward complex transform of any length. KissFFT is slow for large prime factors, so a
/// length that has one becomes a convolution with a chirp (Bluestein's method).
template <class Scalar>
class Dft {
public:
    using Complex = std::complex<Scalar>;

    explicit Dft(Index length)
        : length_(length), room_(padded_dft_length(length)), kiss_(room_, false) {
        if (room_ == length_) return;
        std::vector<Complex> wrapped(room_);
        for (Index j = 0, square = 0; j < length; square = (square + 2 * j++ + 1) % (2 * length)) {
            chirp_.push_back(root_of_unity<Scalar>(0.5 * square / length));
            wrapped[j] = wrapped[(room_ - j) % room_] = conj(chirp_[j]) * Scalar(1.0 / room_);
        }
        filter_.resize(room_);
        kiss_.transform(wrapped.data(), filter_.data());
    }

    /// How many elements both arrays of `transform` must have.
    Index room() const { return room_; }

    /// It overwrites `in` too. Several threads may call it at once.
    void transform(Complex* in, Complex* out) const {
        // At this length alone, KissFFT would write to a buffer that all threads share.
        if (length_ == 1) {
            *out = *in;
            return;
        }
        if (room_ == length_) return kiss_.transform(in, out);
        for (Index j = 0; j < length_; ++j) in[j] *= chirp_[j];
        std::fill(in + length_, in + room_, Complex{});
        kiss_.transform(in, out);
        for (Index j = 0; j < room_; ++j) in[j] = conj(out[j] * filter_[j]);
        kiss_.transform(in, out);
        for (Index j = 0; j < length_; ++j) out[j] = conj(out[j]) * chirp_[j];
    }

private:
    Index length_;
    Index room_;
    kissfft<Scalar> kiss_;
    std::vector<Complex> chirp_;
    std::vector<Complex> filter_;
};

}  // namespace eindb
