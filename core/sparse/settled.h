#pragma once

#include "core/tensor/tensor.h"

namespace eindb::sparse {

/// Whether `x` came from `held`, `zeros` or a scratch writer.
bool is_held(const Tensor& x);

/// Whether `x` is held, with or without patches, so that holding it again would only copy it.
bool is_settled(const Tensor& x);

}  // namespace eindb::sparse
