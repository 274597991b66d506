#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/ops/products/labelled.h"

namespace eindb {

/// What choosing an order needs to know of a term.
struct TermSketch {
    LabelSet labels;
    /// The share of cells that are filled; 1 if dense.
    double density = 1;
    /// Of a sparse operand, the label of its last axis. Its entries are sorted by the others.
    LabelSet innermost{};
};

/// Contracts the terms at two positions, `first < second`. Both leave the list, and the result
/// joins its end.
struct PairStep {
    std::size_t first = 0;
    std::size_t second = 0;
    TermSketch result;
};

/// The pairwise order with the fewest multiplications and intermediate values: exact for up to six
/// terms, and greedy until that many are left.
std::vector<PairStep> choose_order(std::vector<TermSketch> terms, const LabelSet& output,
                                   const std::array<Index, max_labels>& extents);

}  // namespace eindb
