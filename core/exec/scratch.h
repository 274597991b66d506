#pragma once

// Computing a tensor of either layout, and keeping the values.

#include "core/tensor/staging.h"

namespace eindb {

/// Stages in working memory, and spills past it.
Stager& scratch();

/// Computes `tensor` and writes it to `stager`.
TensorPtr stage(const TensorPtr& tensor, Stager& stager);

/// Computes `tensor` once, box by box, into memory or a spill, so that reading it again is cheap.
TensorPtr materialize(const TensorPtr& tensor);
/// The same for `window` alone; nothing else of the result may be read.
TensorPtr materialize(const TensorPtr& tensor, const Region& window);

}  // namespace eindb
