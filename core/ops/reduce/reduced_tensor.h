#pragma once

#include "core/kernels/reduce/reducer.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// Reduces the ascending `axes` of `input` away as it is read, in parallel and in bounded memory.
/// The order of the arithmetic follows from the shapes alone, never from the number of threads.
DensePtr reduced_tensor(DensePtr input, const Axes& axes, const Reducer& reducer, double divisor,
                        DType dtype);

/// The members of `all` that are not at `axes`, which are ascending.
template <class T>
std::vector<T> without_axes(std::vector<T> all, const Axes& axes) {
    for (std::size_t i = axes.size(); i-- > 0;) {
        all.erase(all.begin() + static_cast<std::ptrdiff_t>(axes[i]));
    }
    return all;
}

}  // namespace eindb
