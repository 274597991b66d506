#include "core/exec/sparse/math/row_blocks.h"

#include <bit>
#include <limits>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/memory/cache.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {
namespace {

constexpr Index max_partitions = 16;

/// Calls `visit` with a few blocks' entries at a time. All blocks but the last are full.
void for_each_round(const SparseTensor& x,
                    const std::function<void(std::vector<Entries>&)>& visit) {
    const Cursor cursor = rebatched(scan_all(x), batch_entries(), batch_entries());
    while (true) {
        std::vector<Entries> round = next_batches(*cursor, max_partitions);
        if (round.empty()) return;
        visit(round);
    }
}

RowBlock compress_axes(const Entries& entries, const Shape& shape, const Axes& row_axes,
                       const Axes& column_axes) {
    // The values are copied since they may be a slice of something larger.
    return compress(
        offsets_of(entries, strides_over(shape, row_axes)),
        offsets_of(entries, strides_over(shape, column_axes)),
        Array::copy_of(entries.values.dtype(), {entries.count()}, entries.values.data()));
}

std::size_t weight_of(const RowBlocks& blocks) {
    std::size_t bytes = 0;
    for (const RowBlock& block : blocks) {
        bytes += block.rows.size() * sizeof(Index) + block.values.size_bytes() +
                 (block.starts.size() + block.columns.size()) * sizeof(std::uint32_t);
    }
    return bytes;
}

}  // namespace

bool fits_columns(const Shape& extents) {
    return cell_count(extents) <= std::numeric_limits<std::uint32_t>::max();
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

std::shared_ptr<const RowBlocks> cached_rows(const SparseTensor& x, std::size_t row_axes) {
    const Axes rows = all_axes(row_axes);
    const Axes columns = axes_except(rows, x.rank());
    const std::optional<Index> count = x.known_count();
    const std::optional<Index> row_count = try_element_count(pick(x.shape(), rows));
    if (!count || !row_count || !fits_columns(pick(x.shape(), columns))) return nullptr;
    const std::size_t most = *count * (sizeof(std::uint32_t) + item_size(x.dtype())) +
                             std::min(*count, *row_count) * (sizeof(Index) + sizeof(std::uint32_t));
    if (most > Reservation::capacity() / 2) return nullptr;
    const std::optional<std::uint64_t> space = x.content_space();
    if (!space) return nullptr;

    const cache::Key key{*space, row_axes};
    if (const cache::Item item = cache::find(key)) {
        return std::static_pointer_cast<const RowBlocks>(item);
    }
    const std::optional<Reservation> while_building = Reservation::attempt(most);
    if (!while_building) return nullptr;
    const auto blocks = std::make_shared<RowBlocks>();
    for_each_round(x, [&](const std::vector<Entries>& round) {
        const std::size_t first = blocks->size();
        blocks->resize(first + round.size());
        parallel_for(std::ssize(round), [&](Index i) {
            (*blocks)[first + i] = compress_axes(round[i], x.shape(), rows, columns);
        });
    });
    cache::insert(key, blocks, weight_of(*blocks));
    return blocks;
}

void for_each_block(const SparseTensor& x, const Axes& row_axes, const Axes& column_axes,
                    Index partitions,
                    const std::function<void(Index partition, const RowBlock&)>& visit) {
    const auto deal = [&](const RowBlocks& blocks) {
        parallel_for(partitions, [&](Index partition) {
            for (Index i = partition; i < std::ssize(blocks); i += partitions) {
                check_job();
                visit(partition, blocks[i]);
            }
        });
    };
    if (joined(row_axes, column_axes) == all_axes(x.rank())) {
        if (const auto blocks = cached_rows(x, row_axes.size())) return deal(*blocks);
    }
    for_each_round(x, [&](const std::vector<Entries>& round) {
        RowBlocks blocks(round.size());
        parallel_for(std::ssize(round), [&](Index i) {
            blocks[i] = compress_axes(round[i], x.shape(), row_axes, column_axes);
        });
        deal(blocks);
    });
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

    // A power of two divides a round, so streamed and cached blocks fall to the same partitions.
    const double most = std::min({count / (4 * rows), count / static_cast<double>(batch_entries()),
                                  room / bytes, static_cast<double>(max_partitions)});
    const auto partitions = std::bit_floor(static_cast<std::size_t>(std::max(most, 1.0)));
    std::optional<Reservation> memory =
        Reservation::attempt(partitions * static_cast<std::size_t>(bytes));
    if (!memory) return std::nullopt;
    return ScatterRoom{static_cast<Index>(partitions), *std::move(memory)};
}

}  // namespace eindb::sparse
