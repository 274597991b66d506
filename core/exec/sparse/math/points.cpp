// Reading and writing a sparse tensor at listed points.

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/exec/sparse/entry_buffer.h"
#include "core/exec/sparse/operations.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/traverse.h"

namespace eindb::sparse {
namespace {

/// Points in memory, which can be looked up by coordinate.
class PointTable {
public:
    explicit PointTable(const std::vector<DensePtr>& indices) : rank_(indices.size()) {
        const Index count = indices[0]->shape()[0];
        const auto width = static_cast<Index>(rank_);
        memory_ = Reservation::require(byte_count(DType::int64, {count, width + 1}),
                                       "the indices into a sparse tensor");
        coordinates_ = Array::allocate(DType::int64, {count, width});
        for (Index axis = 0; axis < width; ++axis) {
            const Array column(DType::int64, {count}, {coordinates_.strides()[0]},
                               coordinates_.data() + axis * sizeof(Index), coordinates_.owner());
            read_parallel(*indices[axis], {{0, count}}, column);
        }
        order_.resize(count);
        std::iota(order_.begin(), order_.end(), 0);
        std::sort(order_.begin(), order_.end(), [this](Index a, Index b) {
            return precedes(at(a), at(b)) || (a < b && !precedes(at(b), at(a)));
        });
    }

    std::span<const Index> at(Index position) const {
        return {coordinates_.data<Index>() + position * rank_, rank_};
    }

    /// All positions, by coordinate.
    std::span<const Index> in_order() const { return order_; }

    /// The ascending positions of the points at `coordinate`.
    std::span<const Index> find(std::span<const Index> coordinate) const {
        const auto first = std::partition_point(
            order_.begin(), order_.end(), [&](Index i) { return precedes(at(i), coordinate); });
        if (first == order_.end() || precedes(coordinate, at(*first))) return {};
        return {first, std::partition_point(first, order_.end(),
                                            [&](Index i) { return !precedes(coordinate, at(i)); })};
    }

private:
    static bool precedes(std::span<const Index> a, std::span<const Index> b) {
        return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
    }

    std::size_t rank_;
    Reservation memory_;
    Array coordinates_;
    std::vector<Index> order_;
};

using EntryVisitor = std::function<void(std::span<const Index>, const Entries&, Index)>;

void for_each_entry(const SparseTensor& x, const Region& region, const EntryVisitor& visit) {
    if (is_empty(region)) return;
    Coordinate coordinate(x.rank());
    const auto cursor = x.scan(region);
    while (const std::optional<Entries> entries = cursor->next()) {
        check_job();
        for (Index i = 0; i < entries->count(); ++i) {
            for (std::size_t axis = 0; axis < x.rank(); ++axis) {
                coordinate[axis] = entries->axis(axis)[i];
            }
            visit(coordinate, *entries, i);
        }
    }
}

/// The tensor of the entries that `produce` adds, in any order.
SparsePtr collect_entries(const TensorType& type,
                          const std::function<void(EntryBuffer&)>& produce) {
    const auto sorter = EntrySorter::create(type.dtype, type.shape.size(), Zeros::drop);
    EntryBuffer buffer(type.dtype, type.shape.size(),
                       [&](const Entries& entries) { sorter->add(entries); });
    produce(buffer);
    buffer.flush();
    const auto cursor = sorter->finish();
    const auto writer = scratch_writer(type.dtype, type.shape);
    while (const std::optional<Entries> entries = cursor->next()) writer->write(*entries);
    return writer->finish();
}

/// Writes `coordinate` to `out`, with `middle` in place of its axes from `first` up to `end`.
void splice_coordinate(std::span<const Index> coordinate, std::size_t first, std::size_t end,
                       std::span<const Index> middle, Coordinate& out) {
    auto next = std::copy_n(coordinate.begin(), first, out.begin());
    next = std::copy(middle.begin(), middle.end(), next);
    std::copy(coordinate.begin() + static_cast<Index>(end), coordinate.end(), next);
}

/// Visits at least the entries at the points: by a seek for each, or else by one scan.
void visit_candidates(const SparseTensor& x, std::size_t first, std::size_t end,
                      const PointTable& table, const EntryVisitor& visit) {
    constexpr Index entries_per_seek = 256;
    std::span<const Index> pending = table.in_order();
    if (pending.empty()) return;
    Region region = whole(x.shape());
    const Index seeks = x.known_count().value_or(0) / entries_per_seek;
    if (first > 0 || static_cast<Index>(pending.size()) > seeks) {
        const Index low = table.at(pending.front())[0];
        region[first] = {low, table.at(pending.back())[0] - low + 1};
        for_each_entry(x, region, visit);
        return;
    }
    while (!pending.empty()) {
        const std::span<const Index> point = table.at(pending.front());
        for (std::size_t axis = 0; axis < end; ++axis) region[axis] = {point[axis], 1};
        for_each_entry(x, region, visit);
        pending = pending.subspan(table.find(point).size());
    }
}

}  // namespace

SparsePtr take_points(const SparseTensor& x, std::size_t first,
                      const std::vector<DensePtr>& indices) {
    const PointTable table(indices);
    const std::size_t end = first + indices.size();
    TensorType type{x.dtype(), without_axes(x.shape(), axis_run(first + 1, indices.size() - 1))};
    type.shape[first] = indices[0]->shape()[0];
    return collect_entries(type, [&](EntryBuffer& out) {
        Coordinate taken(type.shape.size());
        visit_candidates(
            x, first, end, table, [&](auto coordinate, const Entries& entries, Index i) {
                for (const Index& position : table.find(coordinate.subspan(first, end - first))) {
                    splice_coordinate(coordinate, first, end, {&position, 1}, taken);
                    out.add(taken, entries, i);
                }
            });
    });
}

SparsePtr put_points(const SparseTensor& x, std::size_t first, const std::vector<DensePtr>& indices,
                     const SparseTensor& values) {
    const PointTable table(indices);
    const std::size_t end = first + indices.size();
    return collect_entries(x.type(), [&](EntryBuffer& out) {
        for_each_entry(x, whole(x.shape()), [&](auto at, const Entries& entries, Index i) {
            if (table.find(at.subspan(first, end - first)).empty()) out.add(at, entries, i);
        });
        Coordinate target(x.rank());
        for_each_entry(values, whole(values.shape()),
                       [&](auto at, const Entries& entries, Index i) {
                           const std::span<const Index> point = table.at(at[first]);
                           if (table.find(point).back() != at[first]) return;
                           splice_coordinate(at, first, first + 1, point, target);
                           out.add(target, entries, i);
                       });
    });
}

}  // namespace eindb::sparse
