#pragma once

// Random tensors. An element follows from the seed and its position alone, so any region can be
// read, any number of times, on any number of threads.

#include <cstdint>

#include "core/graph/expr.h"

namespace eindb {

/// Values in [0, 1), on the finest even grid that the floating `dtype` can hold.
Expr random_uniform(const Shape& shape, DType dtype, std::uint64_t seed);

/// The standard normal distribution, as float64.
Expr random_normal(const Shape& shape, std::uint64_t seed);

/// The standard normal distribution given `low <= x <= high`, as float64. A few draws suffice for
/// an element, however far out the bounds lie.
Expr random_truncated_normal(const Shape& shape, double low, double high, std::uint64_t seed);

/// Equally likely values from 0 to `highest` inclusive, as uint64.
Expr random_integers(const Shape& shape, std::uint64_t highest, std::uint64_t seed);

// These give float64. Their parameters are not negative, and broadcast to the shape.

/// The logarithms of gamma values with the shape parameter `k`.
Expr random_log_gamma(const Shape& shape, const Expr& k, std::uint64_t seed);
Expr random_poisson(const Shape& shape, const Expr& mean, std::uint64_t seed);
/// The `trials` are whole, and the `chance` is at most a half.
Expr random_binomial(const Shape& shape, const Expr& trials, const Expr& chance,
                     std::uint64_t seed);

}  // namespace eindb
