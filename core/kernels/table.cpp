#include "core/kernels/table.h"

namespace eindb {

Kernel find_kernel(std::string_view name, DType operands) {
    if (!is_numeric(operands)) return nullptr;
    for (const auto table :
         {arithmetic_kernels, math_kernels, division_kernels, complex_arithmetic_kernels,
          complex_kernels, representation_kernels, special_kernels}) {
        for (const KernelRow& row : table()) {
            const Kernel kernel = row.kernels[static_cast<std::size_t>(operands)];
            if (kernel != nullptr && row.name == name) return kernel;
        }
    }
    return nullptr;
}

Kernel add_kernel(DType dtype) { return find_kernel("add", dtype); }
Kernel multiply_kernel(DType dtype) { return find_kernel("mul", dtype); }

}  // namespace eindb
