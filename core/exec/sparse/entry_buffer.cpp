#include "core/exec/sparse/entry_buffer.h"

#include <cstring>

#include "core/base/job.h"

namespace eindb::sparse {

EntryBuffer::EntryBuffer(DType dtype, std::size_t rank, std::function<void(const Entries&)> sink)
    : sink_(std::move(sink)), batch_(Entries::allocate(dtype, rank, 4096)) {}

void EntryBuffer::add(std::span<const Index> coordinate, const Entries& source, Index index) {
    for (std::size_t axis = 0; axis < coordinate.size(); ++axis) {
        batch_.mutable_axis(axis)[count_] = coordinate[axis];
    }
    const std::size_t item = item_size(source.values.dtype());
    std::memcpy(batch_.values.mutable_data() + count_ * item, source.values.data() + index * item,
                item);
    if (++count_ == batch_.count()) flush();
}

void EntryBuffer::flush() {
    if (count_ == 0) return;
    check_job();
    sink_(batch_.slice(0, std::exchange(count_, 0)));
    // The sink may keep what it was given.
    batch_ =
        Entries::allocate(batch_.values.dtype(), batch_.coordinates.shape()[0], batch_.count());
}

}  // namespace eindb::sparse
