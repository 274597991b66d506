#pragma once

// Comparing the values of any two states, at a cost that follows the blocks or pages that they do
// not share. Elements are the same as compare_elements.h says.

#include "storage/base/differences.h"
#include "storage/values/content.h"

namespace eindb::storage {

/// A tensor of rank 0 counts as one row.
inline Index row_count(const TensorType& type) { return type.shape.empty() ? 1 : type.shape[0]; }

/// The rows from `first` up to `end`. Of rank 0, it is always the one element.
Region rows_between(const TensorType& type, Index first, Index end);

/// Whether the types differ in no more than their rows, and the width of their strings.
bool are_comparable(const TensorType& a, const TensorType& b);

/// Of comparable states, over the rows that both have.
ValueDifference compare_values(const Blobs& blobs, const Content& a, const Content& b);

/// Whether they have one type and the same values. It stops at the first difference.
bool same_values(const Blobs& blobs, const Content& a, const Content& b);

}  // namespace eindb::storage
