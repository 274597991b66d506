#pragma once

// Elementwise work that a kernel cannot do, since it must know a unit or a width.

#include <functional>
#include <span>
#include <vector>

#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Fills `out` from as many elements of each operand. All are contiguous. Several threads call it
/// at once, and it may throw.
using Mapping = std::function<void(std::span<const Array> operands, const Array& out)>;

/// The operands have one shape.
DensePtr mapped(std::vector<DensePtr> operands, DType dtype, Mapping mapping, const Region& window);

/// The mapping of one operand of strings to another width, which holds them.
void copy_strings(std::span<const Array> operands, const Array& out);

/// The same strings in `dtype`, which holds them. If it is their own, `values` may have any dtype.
TensorPtr with_width(const TensorPtr& values, DType dtype);

/// The narrowest dtype that holds all the strings, which it reads.
DType narrowest_dtype(const TensorPtr& strings);

}  // namespace eindb::dense
