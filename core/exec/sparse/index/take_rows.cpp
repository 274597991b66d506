#include "core/exec/sparse/index/take_rows.h"

#include <algorithm>
#include <span>

#include "core/base/axes.h"
#include "core/base/parallel.h"
#include "core/exec/sparse/math/row_blocks.h"

namespace eindb::sparse {
namespace {

/// A row to take and its position in the result, or only a run of that row's columns.
struct Pick {
    Index position = 0;
    Index row = 0;
    std::optional<Range> columns{};
};

/// Copies compressed rows into entries, at their positions followed by the cells of `row_shape`.
class RowCopier {
public:
    RowCopier(RowBlocks blocks, Shape row_shape)
        : blocks_(std::move(blocks)), row_shape_(std::move(row_shape)) {}

    const RowBlocks& blocks() const { return blocks_; }

    /// The tasks for `pick(0)` to `pick(count - 1)`. The copier must outlive them.
    template <class PickAt>
    TaskSource tasks(Index count, const PickAt& pick) const {
        constexpr Index share = 2048;
        const auto shares =
            std::make_shared<std::vector<std::vector<Found>>>(ceil_div(count, share));
        parallel_for(std::ssize(*shares), [&](Index part) {
            std::vector<RowSlice> slices;
            std::vector<Found> found;
            found.reserve(std::min(share, count));
            for (Index i = part * share; i < std::min(count, (part + 1) * share); ++i) {
                find(pick(i), slices, found);
            }
            (*shares)[part] = std::move(found);
        });
        return [this, shares, next = shares->begin(),
                rest = std::span<const Found>()]() mutable -> Task {
            while (rest.empty() && next != shares->end()) rest = *next++;
            if (rest.empty()) return {};
            std::size_t taken = 0;
            Index entries = 0;
            while (taken < rest.size() && entries < batch_entries()) entries += rest[taken++].count;
            const std::span some = std::exchange(rest, rest.subspan(taken)).first(taken);
            return [this, shares, some, entries] { return copy(some, entries); };
        };
    }

private:
    /// What one block has for a position.
    struct Found {
        Index position = 0;
        const std::uint32_t* columns = nullptr;
        const std::byte* values = nullptr;
        Index count = 0;
    };

    DType dtype() const { return blocks_[0]->values.dtype(); }

    /// The blocks that can have some cells of a row, which may span many more.
    std::span<const RowBlockPtr> blocks_with(Index row, const Range& columns) const {
        const auto ends_earlier = [&](const RowBlockPtr& block) {
            const Index last = block->rows.back();
            return last != row ? last < row
                               : block->columns[block->starts.back() - 1] < columns.start;
        };
        const auto starts_later = [&](const RowBlockPtr& block) {
            const Index first = block->rows.front();
            return first != row ? first > row : block->columns.front() > columns.last();
        };
        const auto first = std::ranges::partition_point(blocks_, ends_earlier);
        return {first, std::find_if(first, blocks_.end(), starts_later)};
    }

    void find(const Pick& pick, std::vector<RowSlice>& slices, std::vector<Found>& found) const {
        slices.clear();
        find_rows(pick.columns ? blocks_with(pick.row, *pick.columns) : blocks_, pick.row,
                  pick.row + 1, slices);
        for (const RowSlice& slice : slices) {
            const std::uint32_t* const all = slice.block->columns.data();
            std::span columns(all + slice.first, all + slice.end);
            if (const std::optional<Range>& wanted = pick.columns) {
                const auto first = std::lower_bound(columns.begin(), columns.end(), wanted->start);
                const auto bound = first + std::min<Index>(wanted->count, columns.end() - first);
                columns = {first, std::upper_bound(first, bound, wanted->last())};
            }
            if (columns.empty()) continue;
            const std::byte* values = slice.block->values.data() + (columns.data() - all) * item_;
            found.push_back({pick.position, columns.data(), values, std::ssize(columns)});
        }
    }

    Entries copy(std::span<const Found> rows, Index count) const {
        constexpr std::size_t rows_ahead = 8;
        const Entries out = Entries::allocate(dtype(), 2, count);
        Index* positions = out.mutable_axis(0);
        Index* columns = out.mutable_axis(1);
        std::byte* values = out.values.mutable_data();
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const Found& ahead = rows[std::min(i + rows_ahead, rows.size() - 1)];
            __builtin_prefetch(ahead.columns);
            __builtin_prefetch(ahead.values);

            const Found row = rows[i];
            for (const std::uint32_t column : std::span(row.columns, row.count)) {
                *positions++ = row.position;
                *columns++ = column;
            }
            values = std::copy_n(row.values, row.count * item_, values);
        }
        return with_last_axis_as(out, row_shape_);
    }

    RowBlocks blocks_;
    Shape row_shape_;
    std::size_t item_ = item_size(dtype());
};

class TakenRows final : public SparseTensor {
public:
    /// Points that have more axes than `row_axes` name single cells.
    TakenRows(const SparseTensor& x, std::size_t row_axes, RowBlocks blocks, SparsePtr points)
        : SparseTensor(x.dtype(), joined({points->shape()[0]},
                                         without_axes(x.shape(), all_axes(points->rank() - 1)))),
          row_axes_(row_axes),
          copier_(std::move(blocks), without_axes(shape(), {0})),
          points_(std::move(points)) {}

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        const Region listed = replaced(whole(points_->shape()), 0, region[0]);
        const Region part(region.begin() + 1, region.end());
        const Shape row_shape = without_axes(shape(), {0});
        const bool takes_whole_rows = !part.empty() && part == whole(row_shape);
        const Range window = offsets_spanned(part, row_shape);
        Cursor rows = chained_tasks(
            [=, this, self = shared_from_this(), points = std::shared_ptr(points_->scan(listed))] {
                const std::optional<Entries> batch = points->next();
                if (!batch) return TaskSource();
                return tasks_for(*batch, takes_whole_rows ? std::nullopt : std::optional(window));
            });
        if (window.count == element_count(shape_of(part))) return rows;
        return filtered(std::move(rows), region);
    }

private:
    /// `window` counts from the cell that a point names, or else from the start of its row.
    TaskSource tasks_for(const Entries& points, const std::optional<Range>& window) const {
        const auto numbers = [&](std::size_t first, std::size_t end) {
            return offsets_of(points, strides_over(points_->shape(), axis_run(first, end - first)));
        };
        const Index* const positions = points.axis(0);
        const std::vector<Index> rows = numbers(1, row_axes_ + 1);
        const std::vector<Index> columns = numbers(row_axes_ + 1, points_->rank());
        return copier_.tasks(points.count(), [&](Index i) -> Pick {
            if (!window) return {positions[i], rows[i]};
            return {positions[i], rows[i], Range{columns[i] + window->start, window->count}};
        });
    }

    std::size_t row_axes_;
    RowCopier copier_;
    SparsePtr points_;
};

/// The filled rows among `rows` that start in block `number`, in the order of their positions.
std::vector<Pick> picks_in(const RowBlocks& blocks, std::size_t number, const Range& rows,
                           bool reversed) {
    const Index before = number == 0 ? -1 : blocks[number - 1]->rows.back();
    std::vector<Pick> picks;
    for (const Index row : blocks[number]->rows) {
        if (row == before || !rows.contains(row)) continue;
        const Index position = (row - rows.start) / rows.step;
        picks.push_back({reversed ? rows.count - 1 - position : position, row});
    }
    if (reversed) std::ranges::reverse(picks);
    return picks;
}

}  // namespace

SparsePtr take_cached_rows(const SparseTensor& x, const SparsePtr& points) {
    const std::size_t keys = points->rank() - 1;
    const std::size_t row_axes = keys < x.rank() ? keys : std::min<std::size_t>(keys - 1, 1);
    std::optional<RowBlocks> blocks = cached_rows(x, row_axes);
    return blocks ? std::make_shared<TakenRows>(x, row_axes, *std::move(blocks), points) : nullptr;
}

Cursor scan_cached_rows(const SparseTensor& x, const Range& rows, bool reversed) {
    std::optional<RowBlocks> blocks = cached_rows(x, 1, replaced(whole(x.shape()), 0, rows));
    if (!blocks) return nullptr;
    const auto copier =
        std::make_shared<const RowCopier>(*std::move(blocks), without_axes(x.shape(), {0}));
    return chained_tasks([copier, rows, reversed, done = std::size_t{0}]() mutable {
        const RowBlocks& all = copier->blocks();
        if (done == all.size()) return TaskSource();
        const std::size_t number = reversed ? all.size() - ++done : done++;
        const std::vector<Pick> picks = picks_in(all, number, rows, reversed);
        return copier->tasks(std::ssize(picks), [&](Index i) { return picks[i]; });
    });
}

}  // namespace eindb::sparse
