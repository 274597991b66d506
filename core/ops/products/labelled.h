#pragma once

// The form that einsum, matmul, dot and tensordot share: each axis carries a label, equal labels
// pair up, and those missing from the output are summed over.

#include <bitset>
#include <cstddef>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// Enough for 52 letters and an ellipsis of the highest rank.
inline constexpr std::size_t max_labels = 128;

using TermLabels = std::vector<std::size_t>;
using LabelSet = std::bitset<max_labels>;

struct LabelledTerm {
    Expr values;
    TermLabels labels;
};

/// The axes of one label have equal extents, but for those of extent 1, which broadcast.
Expr contract_terms(std::vector<LabelledTerm> terms, const TermLabels& output);

}  // namespace eindb
