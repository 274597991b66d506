#include <algorithm>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/exec/sparse/operations.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/entries.h"

namespace eindb::sparse {
namespace {

/// `coordinates` is [count, rank], and its first row is that of entry number `first`.
Entries checked_entries(const Array& coordinates, const Array& values, Index first,
                        const Shape& shape) {
    Entries entries{coordinates.transposed({1, 0}).contiguous(), values.contiguous()};
    for (Index i = 0, count = entries.count(); i < count; ++i) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const Index number = entries.axis(axis)[i];
            if (number >= 0 && number < shape[axis]) continue;
            fail(ErrorCode::index_error, "entry {} is at {}, outside the shape {}", first + i,
                 to_string(coordinate_at(entries, i)), to_string(shape));
        }
    }
    return entries;
}

}  // namespace

SparsePtr from_columns(const Shape& shape, const DenseTensor& coordinates,
                       const DenseTensor& values) {
    const Index count = values.shape()[0];
    const auto sorter = EntrySorter::create(values.dtype(), shape.size(), Zeros::drop);
    for (Index first = 0; first < count; first += batch_entries()) {
        check_job();
        const Range rows{first, std::min(batch_entries(), count - first)};
        const Array places = shape.empty() ? Array::allocate(DType::int64, {rows.count, 0})
                                           : coordinates.read({rows, {0, std::ssize(shape)}});
        sorter->add(checked_entries(places, values.read({rows}), first, shape));
    }
    return held(sorter->finish(), values.dtype(), shape);
}

}  // namespace eindb::sparse
