#pragma once

#include <memory>

#include "core/tensor/staging.h"

namespace eindb::dense {

/// Keeps the blocks in working memory, and spills past it. `shape` is as for `Stager`.
std::unique_ptr<DenseWriter> scratch_writer(DType dtype, const Shape& shape);

}  // namespace eindb::dense
