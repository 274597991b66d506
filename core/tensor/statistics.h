#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor/array.h"

namespace eindb {

/// What one pass over some real elements finds. A long double has the range for any square of a
/// double and any sparse shape, and counts exactly up to 2^64.
struct Statistics {
    // The members up to `max` describe the finite values.
    long double count = 0;
    long double total = 0;
    /// Of integers: the sum, modulo 2^64.
    std::uint64_t wrapped_total = 0;
    /// The mean is `centre + offset`, so that it keeps its digits when the spread is tiny.
    double centre = 0;
    long double offset = 0;
    long double squared_deviations = 0;
    std::optional<Scalar> min;
    std::optional<Scalar> max;

    long double zeros = 0;
    Index nan = 0;
    Index positive_infinities = 0;
    Index negative_infinities = 0;
    /// The entries of a sparse tensor; for a dense one, its elements.
    Index listed = 0;

    static Statistics of_zeros(DType dtype, long double count);

    Index non_finite() const { return nan + positive_infinities + negative_infinities; }
    long double mean() const { return centre + offset; }
    double standard_deviation(int ddof) const;
    void add(const Statistics& other);
};

/// Which of the statistics a caller will look at, beside the counts of NaN and infinities that
/// could affect it. `all_but_totals` leaves out the two totals.
enum class Wanted : std::uint8_t { all, all_but_totals, totals, min, max };

/// Of real elements. What is wanted has the same bits as under `Wanted::all`, and is rounded to
/// double precision where that has the range, so that storing it loses nothing.
Statistics statistics_of(const Array& values, Wanted wanted);

}  // namespace eindb
