#pragma once

#include "core/exec/sparse/once.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {

/// Pairs each entry of one tensor with the entries of another that have the same key. The right
/// side is indexed in memory; if it does not fit, the left is sorted by key and both go by pieces.
class Join {
public:
    /// Makes a batch from pairs: the two arguments have the same count.
    using Combine = std::function<Entries(const Entries& left, const Entries& right)>;

    /// The key is `left_keys` of `left`, and as many leading axes of `right`.
    Join(SparsePtr left, Axes left_keys, SparsePtr right, Combine combine);

    /// The results for the left entries in `region`, in no promised order, except that pairs which
    /// differ only in their key come in its order. The cursor does not refer to the join.
    Cursor pairs(const Region& region) const;

    /// Whether pairs come in the order of their left entries, and then of their right ones. They do
    /// if the right side fits in memory.
    bool keeps_order() const { return table() != nullptr; }

    /// Throws `too_large` if the pairs can be counted beforehand and are absurdly many.
    void check_size(const Region& region) const;

private:
    class Table;
    using TablePtr = std::shared_ptr<const Table>;

    const TablePtr& table() const;
    Cursor pairs_by_pieces(const Region& region) const;

    SparsePtr left_;
    Axes left_keys_;
    SparsePtr right_;
    Combine combine_;
    /// All of the right side, or null if it does not fit.
    Once<TablePtr> table_;
};

}  // namespace eindb::sparse
