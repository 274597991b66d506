#pragma once

#include "core/kernels/reduce/reducer.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Reduces the ascending `axes` of `input` away as it is read, in parallel and in bounded memory.
/// The order of the arithmetic follows from the shapes alone, never from the number of threads.
DensePtr reduce(DensePtr input, const Axes& axes, const ReductionKernel& kernel);

}  // namespace eindb::dense
