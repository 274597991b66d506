#pragma once

#include <optional>

#include "core/graph/expr.h"

namespace eindb {

struct ImageOptions {
    /// The values at the ends of the colour scale; by default, the finite range.
    std::optional<double> vmin;
    std::optional<double> vmax;
    /// The most pixels each way. A larger tensor is shrunk, and a smaller one is never enlarged.
    Index width = 2048;
    Index height = 2048;
};

/// The uint8 [height, width, 1, 3 or 4] pixels of a matrix as a heat map, or of an image with its
/// channels first or last. Shrinking reads each element once, and keeps only the pixels.
Array draw_picture(const Expr& x, const ImageOptions& options);

}  // namespace eindb
