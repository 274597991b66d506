#pragma once

#include <cstddef>

namespace eindb {

/// Sums over some values, taken about the first so that they do not cancel. If any value is not
/// finite then neither is `sum`, and the other members mean nothing.
struct ShiftedSums {
    double sum = 0;      ///< Of `value - values[0]`.
    double squares = 0;  ///< Of the same, squared.
    double min = 0;
    double max = 0;
    std::size_t zeros = 0;
};

/// `count` is at least 1.
ShiftedSums shifted_sums(const float* values, std::size_t count);
ShiftedSums shifted_sums(const double* values, std::size_t count);

}  // namespace eindb
