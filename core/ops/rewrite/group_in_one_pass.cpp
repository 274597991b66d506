// Each part of the stack is the same expression, with its own selection of slices under a
// reduction. What lies above the reductions is merged along a new first axis, of the groups. What
// lies below is merged along the selected axis, with all groups' slices in their stored order.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/axes.h"
#include "core/memory/reservation.h"
#include "core/ops/elementwise.h"
#include "core/ops/groups/scatter_node.h"
#include "core/ops/index/rows.h"
#include "core/ops/index/take_node.h"
#include "core/ops/reduce.h"
#include "core/ops/rewrite/one_pass.h"
#include "core/ops/rewrite/patterns.h"
#include "core/ops/shape/concatenate_node.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

using Parts = Merger::Parts;

/// Consecutive runs that are longer than this, on average, are reduced faster one by one.
constexpr Index longest_merged_run = 1024;
/// What the rule keeps for each slice, in all its lists.
constexpr std::size_t bytes_per_slice = 64;

/// A tensor seen as some slices of a view of `source`.
struct Slices {
    Expr source;
    /// On the selected axis it is the identity, over all that the source has there.
    IndexMap map;
    std::vector<Index> positions;
    bool is_gathered = false;
};

/// Empty if `x` only repeats along `axis`, or if its positions would have to be computed.
std::optional<Slices> as_slices(const Expr& x, std::size_t axis) {
    constexpr int most_steps = 8;
    Slices slices{x, IndexMap::identity(x.shape()), std::vector<Index>(x.shape()[axis])};
    std::iota(slices.positions.begin(), slices.positions.end(), 0);
    std::size_t along = axis;
    for (int step = 0; step < most_steps; ++step) {
        const auto* view = pending_as<ViewNode>(slices.source);
        const auto* take = pending_as<TakeNode>(slices.source);
        if (view != nullptr && !view->inputs()[0].is_sparse()) {
            IndexMap map = view->map().then(slices.map);
            const auto walked = std::ranges::find(map.input_axes, std::optional(axis),
                                                  &IndexMap::InputAxis::follows);
            if (walked == map.input_axes.end()) return std::nullopt;
            for (Index& position : slices.positions)
                position = walked->offset + walked->step * position;
            *walked = {0, 1, axis};
            along = walked - map.input_axes.begin();
            slices.map = std::move(map);
        } else if (take != nullptr && take->axis() == along && !slices.is_gathered) {
            const DensePtr at_hand =
                values_at_hand(take->inputs()[1], std::ssize(slices.positions) * 2);
            if (at_hand == nullptr) return std::nullopt;
            const Array numbers = read_all(*at_hand);
            for (Index& position : slices.positions) position = numbers.data<Index>()[position];
            slices.is_gathered = true;
        } else {
            break;
        }
        slices.source = Expr(slices.source.node().inputs()[0]);
    }
    slices.map.shape[axis] = slices.source.shape()[along];
    return slices;
}

Expr index_vector(const std::vector<Index>& numbers) {
    return leaf(Array::copy_of(DType::int64, {std::ssize(numbers)}, numbers.data()));
}

/// Merges what one reduction takes in each group.
class GroupedOperand {
public:
    GroupedOperand(const Parts& parts, std::size_t axis) : axis_(axis), shape_(parts[0].shape()) {
        for (std::size_t group = 0; group < parts.size(); ++group) {
            groups_.insert(groups_.end(), parts[group].shape()[axis], static_cast<Index>(group));
        }
        shape_[axis] = std::ssize(groups_);
        merged_ = Merger([this](const Parts& operands) {
                      return merge_selections(operands);
                  }).merge(parts);
    }

    /// Whether the groups are selections of the same tensors, and are worth merging.
    bool is_merged(Index groups) const {
        return merged_ && !order_.empty() &&
               (is_gathered_ || shape_[axis_] <= groups * longest_merged_run);
    }
    const Expr& values() const { return *merged_; }
    Expr bins() const { return index_vector(in_order(groups_)); }

private:
    std::vector<Index> in_order(const std::vector<Index>& items) const {
        return pick(items, order_);
    }

    /// Such as weights that do not depend on the selected axis.
    std::optional<Expr> merge_repeated(const Parts& parts) const {
        const auto* first = pending_as<ViewNode>(parts[0]);
        const auto is_same_view = [&](const Expr& part) {
            const auto* view = pending_as<ViewNode>(part);
            return view != nullptr && view->inputs()[0].is(first->inputs()[0]) &&
                   view->map().input_axes == first->map().input_axes;
        };
        if (first == nullptr || !std::ranges::all_of(parts, is_same_view)) return std::nullopt;
        const auto& input_axes = first->map().input_axes;
        if (std::ranges::count(input_axes, std::optional(axis_), &IndexMap::InputAxis::follows) > 0)
            return std::nullopt;
        return view(first->inputs()[0], {input_axes, shape_});
    }

    std::optional<Expr> merge_selections(const Parts& parts) {
        if (std::optional<Expr> repeated = merge_repeated(parts)) return repeated;
        const std::optional<Slices> first = as_slices(parts[0], axis_);
        // Groups may overlap a little, but running totals are not groups.
        if (!first || shape_[axis_] / 2 > first->map.shape[axis_]) return std::nullopt;
        std::vector<Index> positions;
        for (const Expr& part : parts) {
            const std::optional<Slices> own = as_slices(part, axis_);
            if (!own || !own->source.is(first->source) || own->map != first->map)
                return std::nullopt;
            positions.insert(positions.end(), own->positions.begin(), own->positions.end());
            is_gathered_ |= own->is_gathered || (own->positions.size() > 1 &&
                                                 own->positions[1] > own->positions[0] + 1);
        }
        if (order_.empty()) {
            order_ = all_axes(positions.size());
            std::ranges::sort(order_, {},
                              [&](std::size_t i) { return std::pair(positions[i], i); });
        }
        positions = in_order(positions);
        const Expr whole = view(first->source, first->map);
        const auto leaves_gap = [](Index a, Index b) { return b != a + 1; };
        if (std::ranges::adjacent_find(positions, leaves_gap) == positions.end())
            return narrow(whole, axis_, positions[0], std::ssize(positions));
        return take_rows(whole, index_vector(positions), axis_);
    }

    std::size_t axis_;
    Shape shape_;
    /// The group of each slice, as if the parts were concatenated.
    std::vector<Index> groups_;
    /// What puts that concatenation in the order of the first tensor that is selected from.
    std::vector<std::size_t> order_;
    bool is_gathered_ = false;
    std::optional<Expr> merged_;
};

/// With the groups along `bins.axis`.
Expr aggregate_groups(const Expr& x, const Bins& bins, Aggregate aggregate, double ddof) {
    if (ddof == 0) return scatter_reduce(x, bins.numbers, aggregate, bins.size, bins.axis);
    const Expr counts =
        cast(aggregate.skips_nan ? bins.counts(x) : bins.sizes(x.rank()), DType::float64);
    const Expr freedom = op::maximum(counts - number(ddof), number(0.0));
    const Fold fold = aggregate.skips_nan ? Fold::nanvariance : Fold::variance;
    Expr variance = bins.fold(fold, x) * counts / freedom;
    if (aggregate.skips_nan)
        variance = where(freedom, variance, number(std::numeric_limits<double>::quiet_NaN()));
    return aggregate.statistic == Statistic::std ? op::sqrt(variance) : variance;
}

/// The same where the reduction has `others` among its axes too, which are kept with extent 1.
std::optional<Expr> aggregate_groups(const Expr& x, const Bins& bins, const Reduced& model,
                                     const Axes& others) {
    const auto along = [&](const Expr& values, Statistic statistic) {
        return aggregate_groups(values, bins, {statistic}, 0);
    };
    if (others.empty()) return aggregate_groups(x, bins, model.aggregate, model.ddof);
    const auto [statistic, skips_nan] = model.aggregate;
    if (statistic == Statistic::mean && skips_nan) {
        const Expr is_present = op::logical_not(op::isnan(x));
        const Expr terms = cast(where(is_present, x, number(0.0)), DType::float64);
        return along(sum(terms, others, true), Statistic::sum) /
               along(sum(is_present, others, true), Statistic::sum);
    }
    if (skips_nan) return std::nullopt;
    switch (statistic) {
        case Statistic::sum:
            return along(sum(cast(x, folded_dtype(x.dtype())), others, true), statistic);
        case Statistic::mean:
            return along(reduction::mean(cast(x, DType::float64), others, true), statistic);
        case Statistic::min: return along(reduction::min(x, others, true), statistic);
        case Statistic::max: return along(reduction::max(x, others, true), statistic);
        default: return std::nullopt;
    }
}

/// The reductions of `parts`, if they differ only in their operands.
std::optional<std::pair<Reduced, Parts>> as_reductions(const Parts& parts) {
    std::vector<Reduced> all;
    Parts operands;
    double ddof = -std::numeric_limits<double>::infinity();
    for (const Expr& part : parts) {
        std::optional<Reduced> one = as_reduced(part);
        if (!one) return std::nullopt;
        ddof = std::max(ddof, one->ddof);
        operands.push_back(one->x);
        all.push_back(std::move(*one));
    }
    Reduced model = all[0];
    model.ddof = ddof;
    const auto is_alike = [&](const Reduced& one) {
        // A group with fewer elements than `ddof` shows only that.
        return one.axes == model.axes && one.keeps_axes == model.keeps_axes &&
               one.aggregate.statistic == model.aggregate.statistic &&
               one.aggregate.skips_nan == model.aggregate.skips_nan &&
               one.ddof == std::min(ddof, reduced_count(one.x, one.axes));
    };
    if (!std::ranges::all_of(all, is_alike)) return std::nullopt;
    return std::pair(std::move(model), std::move(operands));
}

/// Whether the operands differ in no other extent, and their slices are few enough to list.
std::optional<Reservation> room_to_group(const Parts& operands, std::size_t axis) {
    const Shape columns = replaced(operands[0].shape(), axis, Index{0});
    double slices = 0;
    for (const Expr& operand : operands) {
        if (replaced(operand.shape(), axis, Index{0}) != columns) return std::nullopt;
        slices += static_cast<double>(operand.shape()[axis]);
    }
    if (slices * bytes_per_slice > static_cast<double>(Reservation::capacity()) / 2)
        return std::nullopt;
    return Reservation::attempt(static_cast<std::size_t>(slices) * bytes_per_slice);
}

/// `stack(parts)`, for parts that are reductions.
std::optional<Expr> stack_reductions(const Parts& parts) {
    const auto found = as_reductions(parts);
    if (!found) return std::nullopt;
    const auto& [model, operands] = *found;
    const Index groups = std::ssize(parts);
    for (const std::size_t axis : model.axes) {
        const std::optional<Reservation> room = room_to_group(operands, axis);
        if (!room) continue;
        const GroupedOperand operand(operands, axis);
        if (!operand.is_merged(groups)) continue;
        Axes others = model.axes;
        std::erase(others, axis);
        const auto results =
            aggregate_groups(operand.values(), {operand.bins(), groups, axis}, model, others);
        if (!results) return std::nullopt;
        const Expr stacked = move_axis(cast(*results, parts[0].dtype()), axis, 0);
        return reshape(stacked, joined({groups}, parts[0].shape()));
    }
    return std::nullopt;
}

/// Merges the parts of a stack, which have one shape, along a new first axis.
class Stacker {
public:
    std::optional<Expr> stack(const Parts& parts) {
        const auto fits = [&](const Expr& part) { return part.shape() == parts[0].shape(); };
        if (parts[0].rank() >= max_rank || !std::ranges::all_of(parts, fits)) return std::nullopt;
        const std::optional<Expr> merged = merger_.merge(parts);
        if (!merged) return std::nullopt;
        return broadcast_to(*merged, joined({std::ssize(parts)}, parts[0].shape()));
    }

    bool has_grouped() const { return has_grouped_; }

private:
    std::optional<Expr> stack_operands(const Parts& parts) {
        if (std::ranges::all_of(parts, [&](const Expr& part) { return part.is(parts[0]); }))
            return broadcast_to(parts[0], joined({std::ssize(parts)}, parts[0].shape()));
        if (pending_as<ViewNode>(parts[0]) != nullptr) return stack_views(parts);
        std::optional<Expr> results = stack_reductions(parts);
        has_grouped_ |= results.has_value();
        return results;
    }

    std::optional<Expr> stack_views(const Parts& parts) {
        IndexMap map = pending_as<ViewNode>(parts[0])->map();
        const auto is_same_view = [&](const Expr& part) {
            const auto* view = pending_as<ViewNode>(part);
            return view != nullptr && view->map() == map;
        };
        if (map.shape.size() >= max_rank || !std::ranges::all_of(parts, is_same_view))
            return std::nullopt;
        const std::optional<Expr> inputs = stack(Merger::inputs(parts, 0));
        if (!inputs) return std::nullopt;
        for (IndexMap::InputAxis& axis : map.input_axes) {
            if (axis.follows) ++*axis.follows;
        }
        return view(*inputs, {joined({IndexMap::InputAxis{0, 1, 0}}, map.input_axes),
                              joined({std::ssize(parts)}, map.shape)});
    }

    Merger merger_{[this](const Parts& parts) { return stack_operands(parts); }};
    bool has_grouped_ = false;
};

}  // namespace

std::optional<Expr> group_in_one_pass(const Expr& x) {
    const auto* node = pending_as<ConcatenateNode>(x);
    if (node == nullptr || x.is_sparse() || node->inputs().size() < 2 ||
        is_empty(whole(x.shape())) || x.shape()[node->axis()] != std::ssize(node->inputs())) {
        return std::nullopt;
    }
    Stacker stacker;
    const std::optional<Expr> stacked = stacker.stack(node->inputs());
    if (!stacked || !stacker.has_grouped()) return std::nullopt;
    return move_axis(squeeze(*stacked, {node->axis() + 1}), 0, node->axis());
}

}  // namespace eindb
