#pragma once

// The inner loops of products. Each sum takes its terms in the order of the entries.

#include "core/exec/sparse/math/row_blocks.h"

namespace eindb::sparse {

/// The rows of a dense matrix: `width` elements each, `stride` elements apart.
struct DenseOperand {
    const void* data = nullptr;
    Index stride = 0;
    Index width = 0;
};

/// A sparse matrix whose rows can be reached by number.
struct IndexedRows {
    Positions starts;
    Positions columns;
    Array values;
};

/// The columns that one row of a product has touched, as bits under two levels of summary bits, so
/// that listing them in order costs about one step each.
struct ColumnSet {
    explicit ColumnSet(Index width);

    std::vector<std::uint64_t> columns;
    std::vector<std::uint64_t> words;
    std::vector<std::uint64_t> groups;
};

/// Entries in one stripe of columns. Each place has a row in its high half and a column in its low.
struct StripeEntries {
    static constexpr unsigned row_shift = 16;

    std::span<const std::uint32_t> places;
    const void* values = nullptr;
};

struct RowKernels {
    /// `out[row - first_row] += value * dense[column]`.
    void (*gather)(RowSlice slice, DenseOperand dense, Index first_row, void* out);

    /// `out[offset + row] += value * vector[column]`.
    void (*gather_stripe)(StripeEntries entries, const void* vector, Index offset, void* out);

    /// `out[column] += value * dense[row]`.
    void (*scatter)(RowSlice slice, DenseOperand dense, void* out);

    /// Sums `factors[i] * b[rows[i]]` into ordered columns and values, and returns their count.
    /// `sums` has room for a row of `b`, and `touched` is empty before and after.
    Index (*combine_rows)(const Index* rows, const void* factors, Index count, const IndexedRows& b,
                          ColumnSet& touched, void* sums, Index* columns, void* values);

    /// `dtype` is not a half type.
    static const RowKernels& of(DType dtype);
};

}  // namespace eindb::sparse
