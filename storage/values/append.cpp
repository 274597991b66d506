#include "storage/values/append.h"

#include <algorithm>
#include <utility>

#include "core/base/settings.h"
#include "core/exec/dense/concatenate.h"
#include "core/tensor/view.h"
#include "storage/values/compare.h"
#include "storage/values/dense_write.h"

namespace eindb::storage {
namespace {

DensePtr rows_of(const DensePtr& values, Index first, Index end) {
    return strided_view(values, IndexMap::sliced(rows_between(values->type(), first, end)));
}

/// A row that is not tiny gets blocks of its own, so that appending it rewrites nothing. They are
/// short enough that those under one tile stay in the cache together.
Shape tail_cell(const Content& target) {
    const Index block = settings().block_bytes;
    const Shape& shape = target.type.shape;
    const Index row = byte_count(target.type.dtype, {shape.begin() + 1, shape.end()});
    const Index longest = std::clamp(64 * block / target.packing.cell[0], block / 8, block);
    const Index bytes = std::clamp(row, block / 64, longest);
    return Grid::sequential(
               shape, std::max<Index>(bytes / static_cast<Index>(item_size(target.type.dtype)), 1))
        .cell();
}

SlotTable without_tail(const SlotTable& table) {
    SlotTable::Changes removals;
    for (const auto& [key, slot] : table.slots()) {
        if (is_in_tail(key)) removals.emplace_back(key, nullptr);
    }
    return table.with(std::move(removals));
}

/// `target` with `rows` written below it, and no other change to how it is packed.
Content with_rows(Blobs& blobs, Content target, const DensePtr& rows) {
    Shape& shape = target.type.shape;
    const Index first = std::exchange(shape[0], shape[0] + rows->shape()[0]);
    target.table = fill_blocks(blobs, target, rows_between(target.type, first, shape[0]), rows);
    return target;
}

/// `target`, with its tail and then `rows` in tiles.
Content with_tiled_rows(Blobs& blobs, Content target, const DensePtr& rows) {
    if (!target.packing.tail) return with_rows(blobs, std::move(target), rows);
    const Index first = target.packing.tail->first_row;
    const Index waiting = target.type.shape[0] - first;
    const DensePtr tail =
        rows_of(dense_values(blobs, target, target.type.shape), first, first + waiting);
    TensorType both = rows->type();
    both.shape[0] += waiting;

    target.type.shape[0] = first;
    target.packing.tail.reset();
    target.table = without_tail(target.table);
    return with_rows(blobs, std::move(target),
                     dense::concatenate(both, {tail, rows}, {0, {0, waiting, both.shape[0]}},
                                        whole(both.shape)));
}

}  // namespace

Content append_blocks(Blobs& blobs, const Content& target, const DensePtr& rows) {
    const Index band = target.packing.cell[0];
    const Index count = rows->shape()[0];
    if (band == 1 || target.grid().is_sequential() || is_empty(whole(rows->shape())))
        return with_rows(blobs, target, rows);

    const Index old_rows = target.type.shape[0];
    const Index completing = std::max<Index>((old_rows + count) / band * band - old_rows, 0);
    Content grown =
        completing > 0 ? with_tiled_rows(blobs, target, rows_of(rows, 0, completing)) : target;
    if (completing == count) return grown;
    if (!grown.packing.tail) grown.packing.tail = Tail{grown.type.shape[0], tail_cell(grown)};
    return with_rows(blobs, std::move(grown), rows_of(rows, completing, count));
}

}  // namespace eindb::storage
