// A sparse tensor times another. Where the right one can be indexed in memory, each row of the
// result is summed in place (Gustavson's method). Otherwise the terms come from a join, and the
// sorter sums them. Both take the terms in the same order.

#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/sparse/math/join.h"
#include "core/exec/sparse/product/product.h"
#include "core/exec/sparse/product/row_kernels.h"
#include "core/exec/sparse/replayed.h"
#include "core/exec/sparse/sorter.h"
#include "core/exec/sparse/views/view.h"
#include "core/kernels/table.h"

namespace eindb::sparse {
namespace {

/// The terms of one task, and of the longest row that is summed in place, in batches.
constexpr Index batches_per_task = 2;
constexpr Index max_row_batches = 8;

struct IndexedOperand {
    IndexedRows rows;
    Reservation memory;
};

/// Empty if `b` does not fit, or has too few entries for tables as long as its axes.
std::optional<IndexedOperand> index_rows(const SparseTensor& b, const ProductRoles& roles) {
    const auto count = static_cast<double>(*b.known_count());
    const auto item = static_cast<double>(item_size(b.dtype()));
    const double height = cell_count(pick(b.shape(), roles.b_keys));
    const double width = cell_count(pick(b.shape(), roles.b_right));
    const double bytes =
        4 * height + (4 + item) * count + (item + 1) * width * static_cast<double>(thread_count());
    if (std::max(height, width) > 16 * count + 0x1p12 || width > 0x1p24 || count >= 0x1p32 ||
        bytes > static_cast<double>(Reservation::capacity()) / 2) {
        return std::nullopt;
    }
    std::optional<Reservation> memory = Reservation::attempt(static_cast<std::size_t>(bytes));
    if (!memory) return std::nullopt;

    IndexedRows rows{Positions(static_cast<std::size_t>(height) + 1),
                     {},
                     Array::allocate(b.dtype(), {*b.known_count()})};
    rows.columns.reserve(static_cast<std::size_t>(count));
    std::byte* values = rows.values.mutable_data();
    for_each_slice(b, roles.b_keys, roles.b_right, 1, [&](Index, const RowSlice& slice) {
        const RowBlock& block = *slice.block;
        for (std::size_t row = slice.first_row; row < slice.end_row; ++row) {
            rows.starts[block.rows[row] + 1] += slice.stop(row) - slice.start(row);
        }
        rows.columns.insert(rows.columns.end(), &block.columns[slice.first],
                            &block.columns[slice.end]);
        const Array terms = slice.values();
        values = std::copy_n(terms.data(), terms.size_bytes(), values);
    });
    std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
    return IndexedOperand{std::move(rows), *std::move(memory)};
}

/// The coordinates `a` has on `a_axes`, followed by those `b` has on `b_axes`.
Entries side_by_side(const Entries& a, const Axes& a_axes, const Entries& b, const Axes& b_axes,
                     const Array& values) {
    const Index count = values.size();
    Entries out{Array::allocate(DType::int64, {std::ssize(a_axes) + std::ssize(b_axes), count}),
                values};
    std::size_t next = 0;
    for (const std::size_t axis : a_axes)
        std::copy_n(a.axis(axis), count, out.mutable_axis(next++));
    for (const std::size_t axis : b_axes)
        std::copy_n(b.axis(axis), count, out.mutable_axis(next++));
    return out;
}

class SparseProduct final : public ReplayedTensor {
public:
    /// `b` knows its count.
    SparseProduct(const SparsePtr& a, const SparsePtr& b, const ProductRoles& roles)
        : ReplayedTensor(a->dtype(), roles.result_shape(*a, *b)),
          a_(a),
          b_(b),
          roles_(roles),
          right_shape_(pick(shape(), roles.right)),
          indexed_(index_rows(*b, roles)),
          join_(a, roles.a_keys, b, [roles](const Entries& left, const Entries& right) {
              const DType dtype = left.values.dtype();
              return side_by_side(
                  left, roles.rows, right, roles.b_right,
                  apply_kernel(multiply_kernel(dtype), {left.values, right.values}, dtype));
          }) {}

private:
    /// Whole rows of `a`, with the row of `b` for each entry and the most results of each row.
    struct Rows {
        Entries entries;
        Positions starts;
        std::vector<Index> b_rows;
        std::vector<Index> bounds;
    };

    bool seeks(const Region& region) const override {
        return indexed_ && pick(region, roles_.right) == whole(right_shape_);
    }

    Cursor compute(const Region& region) const override {
        const Region source = roles_.a_region(*a_, region);
        if (pick(region, roles_.right) != whole(right_shape_)) return in_columns(source, region);
        join_.check_size(source);
        return indexed_ ? by_rows(source) : by_join(source);
    }

    /// Multiplies by just the part of `b` that the region's columns come from.
    Cursor in_columns(const Region& source, const Region& region) const {
        const Region b_part = joined(pick(source, roles_.a_keys), pick(region, roles_.right));
        const SparsePtr part = sparse_times_sparse(sparse_view(sliced(a_, source)),
                                                   sparse_view(sliced(b_, b_part)), roles_);
        return transformed(scan_all(*part),
                           [region](const Entries& batch) { return placed_in(region, batch); });
    }

    Cursor by_join(const Region& source) const {
        return sorted_and_summed(join_.pairs(source), dtype(), shape());
    }

    TaskSource row_by_join(const Entries& entries, Index position) const {
        const Coordinate row = prefix_at(entries, position, roles_.rows.size());
        return tasks_of(by_join(at_prefix(whole(a_->shape()), row)));
    }

    Cursor by_rows(const Region& source) const {
        const auto reader = std::make_shared<GroupReader>(a_->scan(source), roles_.rows.size());
        return chained_tasks([this, self = shared_from_this(), reader, total = Index{0},
                              rows = std::shared_ptr<const Rows>(),
                              next = std::size_t{0}]() mutable -> TaskSource {
            if (!rows || next == rows->bounds.size()) {
                const std::optional<GroupReader::Groups> groups = reader->next();
                if (!groups) return {};
                if (groups->oversized) return row_by_join(groups->entries, 0);
                rows = std::make_shared<const Rows>(measure(groups->entries));
                next = 0;
                total = std::accumulate(rows->bounds.begin(), rows->bounds.end(), total);
                check_dense_extent({total});
            }
            return next_rows(rows, next);
        });
    }

    Rows measure(const Entries& entries) const {
        Rows rows{entries, group_starts(entries, roles_.rows.size()),
                  offsets_of(entries, strides_over(a_->shape(), roles_.a_keys))};
        const Positions& b_starts = indexed_->rows.starts;
        const Index width = element_count(right_shape_);
        for (std::size_t row = 0; row + 1 < rows.starts.size(); ++row) {
            Index terms = 0;
            for (std::size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
                terms += b_starts[rows.b_rows[i] + 1] - b_starts[rows.b_rows[i]];
            }
            rows.bounds.push_back(std::min(terms, width));
        }
        return rows;
    }

    /// Takes a task's worth of rows from `next` on.
    TaskSource next_rows(const std::shared_ptr<const Rows>& rows, std::size_t& next) const {
        const std::size_t first = next;
        Index bound = rows->bounds[next++];
        if (bound > max_row_batches * batch_entries()) {
            return row_by_join(rows->entries, rows->starts[first]);
        }
        while (next < rows->bounds.size() &&
               bound + rows->bounds[next] <= batches_per_task * batch_entries()) {
            bound += rows->bounds[next++];
        }
        Task task = [this, rows, first, end = next, bound] {
            return multiply(*rows, first, end, bound);
        };
        return [task = std::move(task)]() mutable { return std::exchange(task, nullptr); };
    }

    Entries multiply(const Rows& rows, std::size_t first, std::size_t end, Index bound) const {
        const std::size_t item = item_size(dtype());
        const std::size_t row_axes = roles_.rows.size();
        const Index width = element_count(right_shape_);
        ColumnSet touched(width);
        const Buffer sums = allocate_buffer(width * item);
        // The axis after the rows' takes the column numbers, even if the result has no such axis.
        const Entries out = Entries::allocate(dtype(), row_axes + 1, bound);
        Index count = 0;
        for (std::size_t row = first; row < end; ++row) {
            const std::size_t start = rows.starts[row];
            const Index found = RowKernels::of(dtype()).combine_rows(
                rows.b_rows.data() + start, rows.entries.values.data() + start * item,
                rows.starts[row + 1] - start, indexed_->rows, touched, sums.get(),
                out.mutable_axis(row_axes) + count, out.values.mutable_data() + count * item);
            for (std::size_t axis = 0; axis < row_axes; ++axis) {
                std::fill_n(out.mutable_axis(axis) + count, found, rows.entries.axis(axis)[start]);
            }
            count += found;
        }
        return with_last_axis_as(without_zeros(out.slice(0, count)), right_shape_);
    }

    SparsePtr a_;
    SparsePtr b_;
    ProductRoles roles_;
    Shape right_shape_;
    std::optional<IndexedOperand> indexed_;
    Join join_;
};

}  // namespace

SparsePtr sparse_times_sparse(const SparsePtr& a, const SparsePtr& b, const ProductRoles& roles) {
    return std::make_shared<SparseProduct>(
        a, b->known_count() ? b : held(scan_all(*b), b->dtype(), b->shape()), roles);
}

}  // namespace eindb::sparse
