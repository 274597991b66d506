#pragma once

#include <vector>

#include "core/exec/dense/fused_loop.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// The result of the last instruction on `operands`, which have one shape. Intermediate values
/// exist only a chunk at a time, in the processor's cache.
///
/// At least two operands each go through `fan_in` bytes to give one element, as in
/// `x @ q / x.norm(axis=1)`. Reading them in small turns lets the second find those in the cache.
DensePtr fuse(std::vector<DensePtr> operands, std::vector<Instruction> instructions,
              const Region& window, Index fan_in);

}  // namespace eindb::dense
