#include "core/exec/dense/batched.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/exec/dense/scratch.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

Index most_items(Index item_bytes) {
    return static_cast<Index>(Reservation::capacity() / 2) / item_bytes;
}

/// Claims memory for up to `items` at once, and leaves in `items` how many that is.
Reservation reserve_items(Index& items, Index item_bytes, std::string_view purpose) {
    for (items = std::min(items, most_items(item_bytes)); items > 1; items /= 2) {
        if (auto memory = Reservation::attempt(items * item_bytes)) return std::move(*memory);
    }
    items = 1;
    if (item_bytes <= settings().block_bytes) return {};
    return Reservation::require(item_bytes, purpose);
}

/// The same items within `window`, reordered if each batch of at most `most` would read the same
/// blocks again, as it would those of a large transpose.
DensePtr in_batches(const DensePtr& x, const Range& window, Index most) {
    const Region region = item_region(x->shape(), window);
    check_dense_extent(shape_of(region));
    const bool rereads = most > 0 && std::min(x->grain()[0], window.count) / 4 > most;
    return rereads ? in_row_major(x, region) : x;
}

}  // namespace

Region item_region(const Shape& shape, const Range& items) {
    Region region = whole(shape);
    region[0] = items;
    return region;
}

Array read_items(const DenseTensor& x, const Range& items) {
    const Region region = item_region(x.shape(), items);
    Array values = Array::allocate(x.dtype(), shape_of(region));
    read_parallel(x, region, values);
    return values;
}

DensePtr compute_items(const TensorType& type, std::vector<DensePtr> operands, const Range& window,
                       const ItemWork& work, std::string_view purpose) {
    const DType dtype = type.dtype;
    const auto shape_for = [&](Index items) {
        return shape_of(item_region(type.shape, {0, items}));
    };
    const Index item_bytes = checked_add(work.working_bytes, byte_count(dtype, shape_for(1)));
    const Index most = most_items(item_bytes);
    for (DensePtr& operand : operands) operand = in_batches(operand, window, most);

    // A group is the work of one thread, and a batch is what is in memory at once.
    Index group = std::min(box_shape(*operands[0])[0], window.count);
    Index batch = std::min(group * 4 * thread_count(), window.count);
    const Reservation memory = reserve_items(batch, item_bytes, purpose);
    group = std::min(group, batch);

    const auto compute_batch = [&](Index first, const Array& out) {
        const Index count = out.shape()[0];
        const CountedLoop loop(window.count, first, first + count);
        const CountedLoop::Step step(loop, count);
        counted_parallel_for(ceil_div(count, group), [&](Index number) {
            const Range part{number * group, std::min(group, count - number * group)};
            work.compute(operands, {window.at(first + part.start), part.count, window.step},
                         out.slice(item_region(out.shape(), part)));
        });
    };
    const Region wanted = item_region(type.shape, window);
    const Shape shape = shape_of(wanted);
    if (const Buffer room = allocate_if_room(byte_count(dtype, shape))) {
        const Array all = Array::over(dtype, shape, room);
        for (Index first = 0; first < window.count; first += batch) {
            compute_batch(first, all.slice(item_region(
                                     shape, {first, std::min(batch, window.count - first)})));
        }
        return only_window(type.shape, wanted, array_tensor(all));
    }
    const auto writer = scratch_writer(dtype, shape);
    for (Index first = 0; first < window.count; first += batch) {
        const Array out = Array::allocate(dtype, shape_for(std::min(batch, window.count - first)));
        compute_batch(first, out);
        writer->write({out.data(), out.size_bytes()});
    }
    return only_window(type.shape, wanted, writer->finish());
}

}  // namespace eindb::dense
