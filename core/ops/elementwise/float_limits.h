#pragma once

// Each takes a floating or a complex dtype.

#include <limits>

#include "core/base/dtype.h"

namespace eindb {

inline double largest_finite(DType dtype) {
    switch (real_dtype(dtype)) {
        case DType::float16: return 0x1.ffcp15;
        case DType::bfloat16: return 0x1.fep127;
        case DType::float32: return std::numeric_limits<float>::max();
        default: return std::numeric_limits<double>::max();
    }
}

/// To within a rounding.
inline double smallest_normal(DType dtype) { return 4 / largest_finite(dtype); }

inline int significand_bits(DType dtype) {
    switch (real_dtype(dtype)) {
        case DType::float16: return 11;
        case DType::bfloat16: return 8;
        case DType::float32: return 24;
        default: return 53;
    }
}

}  // namespace eindb
