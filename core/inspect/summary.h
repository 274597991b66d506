#pragma once

#include <string>

#include "core/value/value.h"

namespace eindb {

struct SummaryOptions {
    /// Levels of sub-tensors along axis 0 that get lines of their own.
    Index depth = 0;
    /// Whether the values follow, as `array_text` prints them.
    bool verbose = false;
    /// Whether to use ANSI colours.
    bool color = false;
};

/// "Tensor[3] int8 x∈[1, 3] μ=2.000 σ=0.816 [1, 2, 3]", without a final newline.
std::string summary_text(const Expr& x, const SummaryOptions& options);

/// A dict of `shape dtype count min max mean std nan posinf neginf zeros`, to encode as JSON.
Value summary_value(const Expr& x);

}  // namespace eindb
