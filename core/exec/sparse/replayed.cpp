#include "core/exec/sparse/replayed.h"

#include "core/exec/sparse/sorter.h"

namespace eindb::sparse {

Cursor ReplayedTensor::scan(const Region& region) const {
    if (is_empty(region)) return no_entries();
    if (seeks(region) || !scanned_.exchange(true)) return compute(region);
    return copy()->scan(region);
}

SparsePtr ReplayedTensor::seekable(const SparsePtr& x) {
    const auto* replayed = dynamic_cast<const ReplayedTensor*>(x.get());
    return replayed == nullptr || replayed->seeks(whole(x->shape())) ? x : replayed->copy();
}

const SparsePtr& ReplayedTensor::copy() const {
    return copy_.get([&] { return held(compute(whole(shape())), dtype(), shape()); });
}

}  // namespace eindb::sparse
