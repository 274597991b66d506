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
    // These take only float64.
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

/// Folds rows of elements into rows of states, one after another. Results have the elements' dtype.
struct ScatterKernel {
    std::size_t state_bytes = 0;
    void (*start)(void* states, Index count) = nullptr;
    /// Row i of the contiguous [rows, width] `values` goes to row `slots[i] - first_slot`.
    void (*add)(void* states, const Index* slots, Index first_slot, const void* values, Index rows,
                Index width) = nullptr;
    /// Unless `zeros` is null, each state first takes as many zeros as that says.
    void (*finish)(const void* states, const Index* zeros, void* out, Index count) = nullptr;
};

/// For int64, uint64 or float64; sums and products also take complex128.
ScatterKernel scatter_kernel(Fold fold, DType dtype);

}  // namespace eindb
