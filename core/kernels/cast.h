#pragma once

// What the plain and the vectorised cast kernels share.

#include "core/base/cast_element.h"
#include "core/kernels/kernel.h"

namespace eindb {

/// For the casts that promotion makes often; null for the others.
Kernel vectorised_cast(DType from, DType to);

}  // namespace eindb
