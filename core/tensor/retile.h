#pragma once

#include <optional>

#include "core/tensor/tensor.h"

namespace eindb {

/// Computes `window` of `tensor` now, reading it once in the order that suits it, and keeps the
/// values in memory or else in a spill. The result has the tensor's shape, but only the window may
/// be read; doing so is cheap in boxes of the shape `cell`, or without one in row-major order.
DensePtr retile(const DensePtr& tensor, const Region& window, const std::optional<Shape>& cell);

/// A tensor of `shape` that has `values` at `window`, and of which nothing else may be read.
DensePtr only_window(const Shape& shape, const Region& window, DensePtr values);

}  // namespace eindb
