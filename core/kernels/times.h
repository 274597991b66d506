#pragma once

// Kernels on the int64 counts of times. NaT in gives NaT out, and a result that does not fit throws
// `type_error`.

#include <cstddef>

namespace eindb::time_kernels {

void add(const void* const* operands, void* out, std::size_t count);
void subtract(const void* const* operands, void* out, std::size_t count);

// The second operand is an int64 or a float64. As in NumPy, results are truncated, and division by
// zero gives NaT.

void times_integer(const void* const* operands, void* out, std::size_t count);
void times_float(const void* const* operands, void* out, std::size_t count);
void over_integer(const void* const* operands, void* out, std::size_t count);
void over_float(const void* const* operands, void* out, std::size_t count);

/// A sum of counts over an int64 divisor. The sum is given twice, modulo 2^64 and as a float64,
/// which together tell it exactly; the second is NaN if a term was NaT.
void total_over(const void* const* operands, void* out, std::size_t count);

}  // namespace eindb::time_kernels
