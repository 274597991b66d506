#include "core/exec/sparse/math/row_blocks.h"

#include <bit>
#include <limits>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/memory/cache.h"
#include "core/tensor/cursors.h"
#include "core/tensor/sparse_parts.h"

namespace eindb::sparse {
namespace {

constexpr Index max_partitions = 16;

using SliceVisitor = std::function<void(Index partition, const RowSlice&)>;

RowBlockPtr compress_axes(const Entries& entries, const Shape& shape, const Axes& row_axes,
                          const Axes& column_axes) {
    return std::make_shared<const RowBlock>(
        compress(offsets_of(entries, strides_over(shape, row_axes)),
                 offsets_of(entries, strides_over(shape, column_axes)), entries.values));
}

std::size_t weight_of(const RowBlock& block) {
    return sizeof block + block.rows.size() * sizeof(Index) + block.values.size_bytes() +
           (block.starts.size() + block.columns.size()) * sizeof(std::uint32_t);
}

/// How many of a block's ordered rows come before `row`. The fewer rows are missing from it, the
/// less there is to search.
std::size_t rows_before(const RowBlock& block, Index row) {
    const std::vector<Index>& rows = block.rows;
    const Index count = std::ssize(rows);
    const Index most = std::clamp<Index>(row - rows.front(), 0, count);
    const Index least = count - std::clamp<Index>(rows.back() - row + 1, 0, count);
    return std::lower_bound(rows.begin() + least, rows.begin() + most, row) - rows.begin();
}

/// `dealt` entries came before these blocks.
void deal(const RowBlocks& blocks, Index dealt, Index partitions, const SliceVisitor& visit) {
    const Index batch = batch_entries();
    parallel_for(partitions, [&](Index partition) {
        // Where the partition's next batch starts, counted from the block's first entry.
        Index start = partition * batch - dealt % (partitions * batch);
        if (start + batch <= 0) start += partitions * batch;
        for (const auto& block : blocks) {
            const Index count = block->values.size();
            for (; start < count; start += partitions * batch) {
                check_job();
                visit(partition, RowSlice::of(*block, std::max<Index>(start, 0),
                                              std::min(start + batch, count)));
                if (start + batch > count) break;
            }
            start -= count;
        }
    });
}

}  // namespace

RowSlice RowSlice::of(const RowBlock& block) {
    return {&block, 0, block.starts.back(), 0, block.rows.size()};
}

RowSlice RowSlice::of(const RowBlock& block, std::size_t first, std::size_t end) {
    const auto rows_started_by = [&](std::size_t entry) -> std::size_t {
        return std::ranges::upper_bound(block.starts, entry) - block.starts.begin();
    };
    return {&block, first, end, rows_started_by(first) - 1, rows_started_by(end - 1)};
}

void find_rows(std::span<const RowBlockPtr> blocks, Index first, Index end,
               std::vector<RowSlice>& slices) {
    auto next = std::ranges::partition_point(
        blocks, [&](const auto& block) { return block->rows.back() < first; });
    for (; next != blocks.end() && (*next)->rows.front() < end; ++next) {
        const RowBlock& block = **next;
        const std::size_t first_row = rows_before(block, first);
        const std::size_t end_row = rows_before(block, end);
        if (first_row == end_row) continue;
        slices.push_back(
            {&block, block.starts[first_row], block.starts[end_row], first_row, end_row});
    }
}

bool fits_columns(const Shape& extents) {
    return cell_count(extents) <= std::numeric_limits<std::uint32_t>::max();
}

Range offsets_spanned(const Region& region, const Shape& shape) {
    Index first = 0;
    Index last = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        first = first * shape[axis] + region[axis].start;
        last = last * shape[axis] + region[axis].last();
    }
    return {first, last - first + 1};
}

RowBlock compress(const std::vector<Index>& rows, const std::vector<Index>& columns, Array values) {
    const Index count = std::ssize(rows);
    const Entries numbers{Array(DType::int64, {1, count}, {0, sizeof(Index)},
                                reinterpret_cast<const std::byte*>(rows.data()), nullptr),
                          values};
    RowBlock block{.starts = group_starts(numbers, 1), .values = std::move(values)};
    block.starts.shrink_to_fit();
    block.rows.resize(block.starts.size() - 1);
    for (std::size_t i = 0; i < block.rows.size(); ++i) block.rows[i] = rows[block.starts[i]];
    block.columns.resize(columns.size() + RowBlock::lookahead);
    std::copy(columns.begin(), columns.end(), block.columns.begin());
    return block;
}

Entries with_last_axis_as(const Entries& entries, const Shape& extents) {
    if (extents.size() == 1) return entries;
    const Index count = entries.count();
    const Index kept = entries.coordinates.shape()[0] - 1;
    const Index* const columns = entries.axis(kept);
    const Array all = Array::allocate(DType::int64, {kept + std::ssize(extents), count});
    copy_elements(entries.coordinates.slice({{0, kept}, {0, count}}),
                  all.slice({{0, kept}, {0, count}}));
    copy_elements(coordinates_of({columns, columns + count}, extents),
                  all.slice({{kept, std::ssize(extents)}, {0, count}}));
    return {all, entries.values};
}

std::optional<RowBlocks> cached_rows(const SparseTensor& x, std::size_t row_axes,
                                     const std::optional<Region>& used) {
    const auto* const lasting = dynamic_cast<const SparseParts*>(&x);
    const Axes rows = all_axes(row_axes);
    const Axes columns = axes_except(rows, x.rank());
    const std::optional<Index> row_count = try_element_count(pick(x.shape(), rows));
    if (lasting == nullptr || !row_count || !fits_columns(pick(x.shape(), columns))) return {};
    const auto most_bytes = [&](Index count) -> std::size_t {
        return count * (sizeof(std::uint32_t) + item_size(x.dtype())) +
               std::min(count, *row_count) * (sizeof(Index) + sizeof(std::uint32_t));
    };
    const std::vector<SparseParts::Part> parts = lasting->parts(used.value_or(whole(x.shape())));
    Index count = 0;
    for (const SparseParts::Part& part : parts) count += part.count;
    if (count == 0 || most_bytes(count) > Reservation::capacity() / 2) return {};

    RowBlocks blocks;
    blocks.reserve(parts.size());
    std::vector<std::size_t> missing;
    for (const SparseParts::Part& part : parts) {
        const cache::Item item = cache::find({part.space, row_axes});
        if (item) count -= part.count;
        if (!item) missing.push_back(blocks.size());
        blocks.push_back(std::static_pointer_cast<const RowBlock>(item));
    }
    if (missing.empty()) return blocks;
    const std::optional<Reservation> while_building = Reservation::attempt(most_bytes(count));
    if (!while_building) return {};
    parallel_for(std::ssize(missing), [&](Index i) {
        const SparseParts::Part& part = parts[missing[i]];
        const auto block = compress_axes(part.read(), x.shape(), rows, columns);
        cache::insert({part.space, row_axes}, block, weight_of(*block));
        blocks[missing[i]] = block;
    });
    return blocks;
}

void for_each_slice(const SparseTensor& x, const Axes& row_axes, const Axes& column_axes,
                    Index partitions, const SliceVisitor& visit) {
    const Axes axes = joined(row_axes, column_axes);
    if (axes.empty() || axes == all_axes(x.rank())) {
        const auto blocks = axes.empty() ? cached_values(x) : cached_rows(x, row_axes.size());
        if (blocks) return deal(*blocks, 0, partitions, visit);
    }
    const Cursor cursor = rebatched(scan_all(x));
    for (Index dealt = 0;;) {
        const std::vector<Entries> round = next_batches(*cursor, max_partitions);
        if (round.empty()) return;
        RowBlocks blocks(round.size());
        parallel_for(std::ssize(round), [&](Index i) {
            blocks[i] = compress_axes(round[i], x.shape(), row_axes, column_axes);
        });
        deal(blocks, dealt, partitions, visit);
        for (const Entries& batch : round) dealt += batch.count();
    }
}

std::optional<ScatterRoom> ScatterRoom::attempt(const SparseTensor& x, const Shape& extents,
                                                double row_bytes, Layout wanted) {
    const double rows = cell_count(extents);
    const double bytes = rows * row_bytes;
    const double room = static_cast<double>(Reservation::capacity()) / 2;
    const std::optional<Index> known = x.known_count();
    const auto count = static_cast<double>(known.value_or(0));
    const double worthwhile_bytes = known ? std::max(8 * count * row_bytes, 0x1p16) : 0x1p25;
    if (!fits_columns(extents) || bytes > room) return std::nullopt;
    if (wanted == Layout::sparse && bytes > worthwhile_bytes) return std::nullopt;

    // A power of two divides a round of full batches evenly.
    const double most = std::min({count / (4 * rows), count / static_cast<double>(batch_entries()),
                                  room / bytes, static_cast<double>(max_partitions)});
    const auto partitions = std::bit_floor(static_cast<std::size_t>(std::max(most, 1.0)));
    std::optional<Reservation> memory =
        Reservation::attempt(partitions * static_cast<std::size_t>(bytes));
    if (!memory) return std::nullopt;
    return ScatterRoom{static_cast<Index>(partitions), *std::move(memory)};
}

}  // namespace eindb::sparse
