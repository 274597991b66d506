#pragma once

#include "core/base/shape.h"

namespace eindb {

/// The terms of a filter: each is a weight times the element at an offset.
struct Taps {
    const void* weights = nullptr;
    const Index* offsets = nullptr;
    Index count = 0;
};

/// Adds to each of `count` `sums` the taps that start at the same place in `values`, one after
/// another. All are float64, or else 64-bit integers, which wrap.
void add_taps(DType dtype, const Taps& taps, const void* values, void* sums, Index count);

}  // namespace eindb
