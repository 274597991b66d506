#pragma once

#include "core/tensor/tensor.h"

namespace eindb::dense {

/// `tensor`, computed in row-major pieces of up to `elements` as each is first read, and kept. It
/// is null if such pieces would go against the tensor's grain, or there is no room in memory.
DensePtr in_pieces(DensePtr tensor, Index elements);

}  // namespace eindb::dense
