#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/kernels/kernel.h"

namespace eindb {

/// The kernels of one elementwise function, by the dtype of its operands.
struct KernelRow {
    std::string_view name;
    std::array<Kernel, all_dtypes.size()> kernels{};
};

using KernelTable = std::span<const KernelRow>;

/// Those that are vectorised come for the best instruction set that Highway reports.
KernelTable arithmetic_kernels();
KernelTable complex_arithmetic_kernels();
KernelTable complex_kernels();
KernelTable division_kernels();
KernelTable math_kernels();
KernelTable representation_kernels();
KernelTable special_kernels();

/// Searches all the tables. Null if the function is not defined for `operands`; none is
/// for a half type. The result has the operands' dtype, or is bool for a test, or is real for
/// `abs`, `real`, `imag` and `angle`. A row named as "float16 spacing" takes the place of another
/// for float32 operands that stand for that half type.
Kernel find_kernel(std::string_view name, DType operands);

/// The two that products are made of. `dtype` is not a half type.
Kernel add_kernel(DType dtype);
Kernel multiply_kernel(DType dtype);

}  // namespace eindb
