#pragma once

#include <cstddef>
#include <cstdint>

namespace eindb {

/// Sums over some values, taken about a centre so that they do not cancel. If any value is not
/// finite then neither is `sum`, and the other members mean nothing.
struct ShiftedSums {
    double sum = 0;      ///< Of `value - centre`.
    double squares = 0;  ///< Of the same, squared.
    double min = 0;
    double max = 0;
    std::size_t zeros = 0;
};

/// `count` is at least 1.
ShiftedSums shifted_sums(const float* values, std::size_t count, double centre);
ShiftedSums shifted_sums(const double* values, std::size_t count, double centre);
/// `count` is at most 32,768, and `centre` one of the values.
ShiftedSums shifted_sums(const std::uint8_t* values, std::size_t count, double centre);
ShiftedSums shifted_sums(const std::int8_t* values, std::size_t count, double centre);

struct FiniteCounts {
    std::size_t finite = 0;
    std::size_t nan = 0;
};

/// Copies the finite values to the start of `finite`, which has room for `count`.
FiniteCounts keep_finite(const float* values, std::size_t count, float* finite);
FiniteCounts keep_finite(const double* values, std::size_t count, double* finite);

}  // namespace eindb
