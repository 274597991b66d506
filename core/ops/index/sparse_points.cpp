#include "core/ops/index/sparse_points.h"

#include <algorithm>
#include <numeric>

#include "core/base/job.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/index/entry_buffer.h"
#include "core/ops/view.h"
#include "core/sparse/sorter.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// Points in memory, which can be looked up by coordinate.
class PointTable {
public:
    /// The indices are the last `rank` of a node's `input_count` inputs.
    PointTable(const Lowering& plan, std::size_t input_count, std::size_t rank) : rank_(rank) {
        const Index count = plan.input(input_count - 1)->shape()[0];
        const auto width = static_cast<Index>(rank);
        memory_ = Reservation::require(byte_count(DType::int64, {count, width + 1}),
                                       "the indices into a sparse tensor");
        coordinates_ = Array::allocate(DType::int64, {count, width});
        for (Index axis = 0; axis < width; ++axis) {
            const Array column(DType::int64, {count}, {coordinates_.strides()[0]},
                               coordinates_.data() + axis * sizeof(Index), coordinates_.owner());
            read_parallel(*plan.dense(input_count - rank + axis), {{0, count}}, column);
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
    const auto sorter =
        sparse::EntrySorter::create(type.dtype, type.shape.size(), sparse::Zeros::drop);
    EntryBuffer buffer(type.dtype, type.shape.size(),
                       [&](const Entries& entries) { sorter->add(entries); });
    produce(buffer);
    buffer.flush();
    const auto cursor = sorter->finish();
    const auto writer = scratch().sparse_writer(type.dtype, type.shape);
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

std::vector<Expr> followed_by_indices(std::vector<Expr> inputs, const Points& points) {
    inputs.insert(inputs.end(), points.indices.begin(), points.indices.end());
    return inputs;
}

class SparseTake final : public Node {
public:
    SparseTake(const Expr& x, const Points& points)
        : Node({x.dtype(), points.taken_shape(x.shape()), Layout::sparse},
               followed_by_indices({x}, points)),
          first_(points.first_axis),
          end_(points.end_axis()) {}

    std::string describe() const override { return "sparse gather"; }

    TensorPtr lower(const Lowering& plan) const override {
        const SparsePtr x = plan.sparse(0);
        const PointTable table(plan, inputs().size(), end_ - first_);
        return collect_entries(type(), [&](EntryBuffer& out) {
            Coordinate taken(type().shape.size());
            visit_candidates(*x, table, [&](auto coordinate, const Entries& entries, Index i) {
                for (const Index& position :
                     table.find(coordinate.subspan(first_, end_ - first_))) {
                    splice_coordinate(coordinate, first_, end_, {&position, 1}, taken);
                    out.add(taken, entries, i);
                }
            });
        });
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Points points{first_, {inputs().begin() + 1, inputs().end()}};
        return sum_at_points(inputs()[0].shape(), points, grad);
    }

private:
    /// Visits at least the entries at the points: by a seek for each, or else by one scan.
    void visit_candidates(const SparseTensor& x, const PointTable& table,
                          const EntryVisitor& visit) const {
        constexpr Index entries_per_seek = 256;
        std::span<const Index> pending = table.in_order();
        if (pending.empty()) return;
        Region region = whole(x.shape());
        const Index seeks = x.known_count().value_or(0) / entries_per_seek;
        if (first_ > 0 || static_cast<Index>(pending.size()) > seeks) {
            const Index low = table.at(pending.front())[0];
            region[first_] = {low, table.at(pending.back())[0] - low + 1};
            for_each_entry(x, region, visit);
            return;
        }
        while (!pending.empty()) {
            const std::span<const Index> point = table.at(pending.front());
            for (std::size_t axis = 0; axis < end_; ++axis) region[axis] = {point[axis], 1};
            for_each_entry(x, region, visit);
            pending = pending.subspan(table.find(point).size());
        }
    }

    std::size_t first_;
    std::size_t end_;
};

class SparsePut final : public Node {
public:
    SparsePut(const Expr& x, const Points& points, const Expr& values)
        : Node(x.type(), followed_by_indices({x, values}, points)),
          first_(points.first_axis),
          end_(points.end_axis()) {}

    std::string describe() const override { return "sparse scatter"; }

    TensorPtr lower(const Lowering& plan) const override {
        const SparsePtr x = plan.sparse(0);
        const SparsePtr values = plan.sparse(1);
        const PointTable table(plan, inputs().size(), end_ - first_);
        return collect_entries(type(), [&](EntryBuffer& out) {
            for_each_entry(*x, whole(x->shape()), [&](auto at, const Entries& entries, Index i) {
                if (table.find(at.subspan(first_, end_ - first_)).empty()) out.add(at, entries, i);
            });
            Coordinate target(x->rank());
            for_each_entry(*values, whole(values->shape()),
                           [&](auto at, const Entries& entries, Index i) {
                               const std::span<const Index> point = table.at(at[first_]);
                               if (table.find(point).back() != at[first_]) return;
                               splice_coordinate(at, first_, first_ + 1, point, target);
                               out.add(target, entries, i);
                           });
        });
    }

    /// That of the same write to a dense tensor.
    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Points points{first_, {inputs().begin() + 2, inputs().end()}};
        const Expr zeros = full(inputs()[1].shape(), Scalar::zero(grad.dtype()));
        if (input == 0) return put_points(grad, points, zeros);

        const Shape& shape = type().shape;
        const Shape extents(shape.begin() + static_cast<Index>(first_),
                            shape.begin() + static_cast<Index>(end_));
        const Points alone{0, points.indices};
        const Expr positions = iota({points.count()});
        const Expr writers = put_points(full(extents, Scalar::integer(0)), alone, positions);
        const Expr survives = elementwise("eq", {take_points(writers, alone), positions});
        Shape line(zeros.rank(), 1);
        line[first_] = points.count();
        return where(reshape(survives, line), take_points(grad, points), zeros);
    }

private:
    std::size_t first_;
    std::size_t end_;
};

}  // namespace

Expr take_sparse_points(const Expr& x, const Points& points) {
    return make_node<SparseTake>(x, points);
}

Expr put_sparse_points(const Expr& x, const Points& points, const Expr& values) {
    return make_node<SparsePut>(x, points, values);
}

}  // namespace eindb
