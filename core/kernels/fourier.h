#pragma once

#include <cstdint>
#include <memory>

#include "core/base/shape.h"

namespace eindb {

/// A discrete Fourier transform of rows. A real row of `length` elements goes with the first
/// `length / 2 + 1` terms of its spectrum.
struct Fourier {
    Index length = 1;
    bool is_inverse = false;
    /// Whether the input is real or, for an inverse, the output.
    bool is_real = false;
    /// What the sums are multiplied by.
    double scale = 1;

    Index spectrum_length() const { return is_real ? length / 2 + 1 : length; }

    /// Whether it runs in float32 too. A longer row must be float64, or it would lose digits.
    bool is_short() const { return length <= 1 << 16; }

    /// The most memory that a plan and one call of it take together.
    Index working_bytes() const;
};

/// The tables for one transform, which takes O(n log n) for any length.
class FourierPlan {
public:
    /// `precision` is float32 or float64.
    static std::unique_ptr<FourierPlan> create(const Fourier& fourier, DType precision);
    virtual ~FourierPlan() = default;

    /// Transforms contiguous rows. Callable from any thread.
    virtual void run(const void* in, void* out, Index rows) const = 0;
};

}  // namespace eindb
