#pragma once

#include <cstdint>
#include <functional>

#include "core/exec/dense/mapped.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Writes the elements at the row-major `positions`, contiguously. Callable from any thread.
using Generator = std::function<void(const Range& positions, void* out)>;

DensePtr generated(const TensorType& type, Generator generator);

/// The generator of int64 elements that are their own positions.
void write_positions(const Range& positions, void* out);

// Generators of random values, which follow from the seed and the position alone. They give
// float64, except that `integer_draws` gives uint64.

/// Multiples of 2^-`bits` in [0, 1).
Generator uniform_draws(int bits, std::uint64_t seed);
Generator normal_draws(std::uint64_t seed);
Generator truncated_normal_draws(double low, double high, std::uint64_t seed);
Generator integer_draws(std::uint64_t highest, std::uint64_t seed);

// The same for distributions whose parameters vary. Their operands are the int64 positions, and
// then the parameters, which are float64 and not negative.

/// The logarithms of gamma values of a shape, which do not underflow as the values would.
Mapping log_gamma_draws(std::uint64_t seed);
/// Whole numbers, for a mean; and for a whole number of trials and a chance of at most a half.
Mapping poisson_draws(std::uint64_t seed);
Mapping binomial_draws(std::uint64_t seed);

}  // namespace eindb::dense
