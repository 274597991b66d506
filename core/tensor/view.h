#pragma once

#include "core/base/index_map.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// `tensor` through `map`. It copies nothing, and a view of an array is again an array.
DensePtr strided_view(const DensePtr& tensor, const IndexMap& map);

}  // namespace eindb
