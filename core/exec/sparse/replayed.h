#pragma once

#include <atomic>

#include "core/exec/sparse/once.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {

/// A computed tensor for which a small region may cost as much as the whole. One such scan is
/// computed as it is read; whoever comes back for another gets a held copy.
class ReplayedTensor : public SparseTensor {
public:
    Cursor scan(const Region& region) const final;

    /// `x`, or its held copy if it is a tensor of this kind that cannot seek on its leading axis.
    static SparsePtr seekable(const SparsePtr& x);

protected:
    using SparseTensor::SparseTensor;

private:
    /// `region` is not empty.
    virtual Cursor compute(const Region& region) const = 0;
    /// Whether the cost of computing `region` follows what is in it.
    virtual bool seeks(const Region& region) const = 0;

    const SparsePtr& copy() const;

    mutable std::atomic<bool> scanned_ = false;
    Once<SparsePtr> copy_;
};

}  // namespace eindb::sparse
