// Reading and writing a sparse tensor at listed points. The list becomes a sparse tensor too, with
// an entry at each position followed by its point, and is joined with the other.

#include <algorithm>

#include "core/base/axes.h"
#include "core/exec/sparse/index/take_rows.h"
#include "core/exec/sparse/math/join.h"
#include "core/exec/sparse/replayed.h"
#include "core/exec/sparse/sorter.h"
#include "core/exec/sparse/views/view.h"
#include "core/tensor/traverse.h"

namespace eindb::sparse {
namespace {

/// With more entries than these for each point, seeking the points beats compressing all rows, and
/// then scanning them.
constexpr Index entries_per_cached_row = 16384;
constexpr Index entries_per_seek = 256;

SparsePtr list_points(const Shape& extents, const std::vector<DensePtr>& indices) {
    const Index count = indices[0]->shape()[0];
    Cursor batches = from_tasks([&, next = Index{0}]() mutable -> Task {
        if (next == count) return {};
        const Range positions{next, std::min(batch_entries(), count - next)};
        next += positions.count;
        return [&indices, positions] {
            Entries points = Entries::allocate(DType::boolean, indices.size() + 1, positions.count);
            std::fill_n(points.values.mutable_data<bool>(), positions.count, true);
            std::iota(points.mutable_axis(0), points.mutable_axis(0) + positions.count,
                      positions.start);
            for (std::size_t i = 0; i < indices.size(); ++i) {
                const Array numbers = indices[i]->read({positions}).contiguous();
                std::copy_n(numbers.data<Index>(), positions.count, points.mutable_axis(i + 1));
            }
            return points;
        };
    });
    return held(std::move(batches), DType::boolean, joined({count}, extents));
}

/// Each point followed by its position.
SparsePtr by_point(const SparsePtr& points) {
    return transposed(points, joined(axis_run(1, points->rank() - 1), {0}));
}

struct PointSurvey {
    /// Where the points lie on their first axis. A tensor can seek there, if that is its first too.
    Range span;
    /// Whether each comes after the one before, as those of a mask do.
    bool ascends = true;
};

PointSurvey survey(const SparseTensor& points) {
    const Axes axes = axis_run(1, points.rank() - 1);
    Index least = points.shape()[1];
    Index most = 0;
    bool ascends = true;
    Coordinate previous(axes.size(), -1);
    for (const Cursor cursor = scan_all(points); const auto batch = cursor->next();) {
        const Index count = batch->count();
        const auto [low, high] = std::ranges::minmax(std::span(batch->axis(1), count));
        least = std::min(least, low);
        most = std::max(most, high);
        for (Index i = 0; ascends && i < count; ++i) {
            bool is_later = false;
            for (std::size_t axis = axes.size(); axis-- > 0;) {
                const Index number = batch->axis(axis + 1)[i];
                if (number != previous[axis]) is_later = number > previous[axis];
                previous[axis] = number;
            }
            ascends = is_later;
        }
    }
    return {{least, most - least + 1}, ascends};
}

/// The coordinates of `entries`, with `axes` of `other` in place of `count` of them from `first`.
Entries spliced(const Entries& entries, std::size_t first, std::size_t count, const Entries& other,
                const Axes& axes) {
    const auto rank = static_cast<std::size_t>(entries.coordinates.shape()[0]);
    // A join gathers the entries for one call alone, so they can be changed in place.
    const Axes places = joined(joined(all_axes(first), Axes(axes.size(), first)),
                               axis_run(first + count, rank - first - count));
    Entries out = axes.size() == count ? entries : with_axes(entries, places);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        std::copy_n(other.axis(axes[i]), other.count(), out.mutable_axis(first + i));
    }
    return out;
}

Shape taken_shape(const Shape& shape, std::size_t first, const SparseTensor& points) {
    return replaced(without_axes(shape, axis_run(first + 1, points.rank() - 2)), first,
                    points.shape()[0]);
}

class TakenPoints final : public ReplayedTensor {
public:
    TakenPoints(const SparsePtr& x, std::size_t first, const SparsePtr& points)
        : ReplayedTensor(x->dtype(), taken_shape(x->shape(), first, *points)),
          x_(x),
          first_(first),
          points_(points) {}

private:
    bool seeks(const Region& /*region*/) const override { return false; }

    Cursor compute(const Region& region) const override {
        const Axes keys = axis_run(first_, points_->rank() - 1);
        Region source = region;
        source.insert(source.begin() + static_cast<Index>(first_), keys.size() - 1, Range{});
        for (const std::size_t axis : keys) source[axis] = {0, x_->shape()[axis]};

        const Range wanted = region[first_];
        const Region listed = replaced(whole(points_->shape()), 0, wanted);
        if (first_ == 0 && wanted.count <= x_->known_count().value_or(0) / entries_per_seek) {
            return by_seeks(source, points_->scan(listed));
        }
        Cursor taken = by_join(source, keys, sparse_view(sliced(points_, listed)));
        if (wanted.count == shape()[first_]) return taken;
        return transformed(std::move(taken),
                           [place = replaced(whole(shape()), first_, wanted)](
                               const Entries& batch) { return placed_in(place, batch); });
    }

    Cursor by_seeks(const Region& source, Cursor points) const {
        const std::size_t keys = points_->rank() - 1;
        const Axes kept = axis_run(keys - 1, rank());
        return flat_mapped(std::move(points), [=, x = x_](const Entries& batch) {
            return chained(batch.count(), [=](Index i) {
                const Coordinate point = pick(coordinate_at(batch, i), axis_run(1, keys));
                return transformed(x->scan(at_prefix(source, point)),
                                   [kept, position = batch.axis(0)[i]](const Entries& found) {
                                       Entries taken = with_axes(found, kept);
                                       std::fill_n(taken.mutable_axis(0), found.count(), position);
                                       return taken;
                                   });
            });
        });
    }

    Cursor by_join(const Region& source, const Axes& keys, const SparsePtr& points) const {
        const auto [span, ascends] = survey(*points);
        const Join join(
            x_, keys, by_point(points),
            [first = first_, count = keys.size()](const Entries& found, const Entries& point) {
                return spliced(found, first, count, point, {count});
            });
        const std::size_t ordered_axes = !join.keeps_order() ? 0 : ascends ? rank() : first_;
        const Region near = first_ == 0 ? replaced(source, 0, span) : source;
        return sorted(join.pairs(near), dtype(), shape(), ordered_axes);
    }

    SparsePtr x_;
    std::size_t first_;
    SparsePtr points_;
};

SparsePtr take_listed(const SparsePtr& x, std::size_t first, const SparsePtr& points) {
    const std::size_t keys = points->rank() - 1;
    // Whatever is left out need not be sorted.
    if (const auto [ordered, order] = untransposed(x); keys == 1 && order != all_axes(x->rank())) {
        const Axes place = inverse_of(order);
        return transposed(take_listed(ordered, place[first], points), place);
    }
    if (first == 0 && points->shape()[0] > x->known_count().value_or(0) / entries_per_cached_row) {
        if (SparsePtr rows = take_cached_rows(*x, points)) return rows;
    }
    return std::make_shared<TakenPoints>(x, first, points);
}

/// The list without the points that come again later in it.
SparsePtr last_of_each_point(const SparsePtr& points) {
    IndexMap flip = IndexMap::identity(points->shape());
    flip.input_axes[0] = {points->shape()[0] - 1, -1, 0};
    const std::size_t keys = points->rank() - 1;
    const SparsePtr latest_first = by_point(view(points, flip));
    const SparsePtr kept =
        held(first_of_each(scan_all(*latest_first), keys), DType::boolean, latest_first->shape());
    return view(transposed(kept, joined({keys}, all_axes(keys))), flip);
}

}  // namespace

SparsePtr take_points(const SparseTensor& x, std::size_t first,
                      const std::vector<DensePtr>& indices) {
    const SparsePtr points = list_points(pick(x.shape(), axis_run(first, indices.size())), indices);
    return take_listed(sparse_view(x.shared_from_this()), first, points);
}

SparsePtr put_points(const SparseTensor& x, std::size_t first, const std::vector<DensePtr>& indices,
                     const SparseTensor& values) {
    const Axes keys = axis_run(first, indices.size());
    const SparsePtr listed = list_points(pick(x.shape(), keys), indices);
    SparsePtr base = sparse_view(x.shared_from_this());
    if (is_empty(whole(values.shape()))) return base;
    const SparsePtr points = last_of_each_point(listed);

    const Join old(base, keys, by_point(points),
                   [](const Entries& found, const Entries&) { return found; });
    const Join placed(sparse_view(values.shared_from_this()), {first}, points,
                      [&](const Entries& value, const Entries& point) {
                          return spliced(value, first, 1, point, axis_run(1, keys.size()));
                      });
    Region near = whole(x.shape());
    if (first == 0) near[0] = survey(*listed).span;
    return edited(base,
                  sorted(old.pairs(near), x.dtype(), x.shape(), old.keeps_order() ? x.rank() : 0),
                  sorted(placed.pairs(whole(values.shape())), x.dtype(), x.shape(),
                         placed.keeps_order() ? first : 0));
}

}  // namespace eindb::sparse
