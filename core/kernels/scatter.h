#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/shape.h"

namespace eindb {

enum class Fold : std::uint8_t {
    sum,
    product,
    min,
    max,
    // These take only floats.
    nanmin,
    nanmax,
    nanmean,
    variance,
    nanvariance,
    // These take only integers.
    bitwise_and,
    bitwise_or,
    bitwise_xor,
};

/// Folds rows of elements into rows of states, one after another.
struct ScatterKernel {
    std::size_t state_bytes = 0;
    void (*start)(void* states, Index count) = nullptr;
    /// Row i of the contiguous [rows, width] `values` goes to row `bins[i] - first_bin`.
    void (*add)(void* states, const Index* bins, Index first_bin, const void* values, Index rows,
                Index width) = nullptr;
    /// Unless `zeros` is null, each state first takes as many zeros as that says.
    void (*finish)(const void* states, const Index* zeros, void* out, Index count) = nullptr;
};

/// For int64, uint64, float32 or float64; sums and products also take complex128.
ScatterKernel scatter_kernel(Fold fold, DType dtype);

/// The dtype of that kernel's results.
constexpr DType folded_dtype(DType dtype) { return is_float(dtype) ? DType::float64 : dtype; }

}  // namespace eindb
