#include "core/ops/rewrite/patterns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/base/job.h"
#include "core/exec/dense/fused.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/reduce/reduce_node.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"
#include "core/tensor/view.h"

namespace eindb {
namespace {

bool is_dense_numbers(const Expr& x) { return !x.is_sparse() && is_numeric(x.dtype()); }

bool is_pending_function(const Expr& x) {
    return !x.node().held() && x.node().kernel() != nullptr && is_dense_numbers(x) &&
           std::ranges::all_of(x.node().inputs(), is_dense_numbers);
}

DensePtr values_within(const Expr& x, Index most_elements, int steps) {
    const Node& node = x.node();
    if (x.is_sparse() || steps == 0) return nullptr;
    if (node.held()) {
        const bool is_small =
            constant_value(x) || cell_count(x.shape()) <= static_cast<double>(most_elements);
        return is_small && node.held()->is_materialized() ? dense_view(node.held()) : nullptr;
    }
    const auto* view = node_as<ViewNode>(x);
    if (view == nullptr && !is_pending_function(x)) return nullptr;
    std::vector<DensePtr> operands;
    for (const Expr& input : node.inputs()) {
        operands.push_back(values_within(input, most_elements, steps - 1));
        if (operands.back() == nullptr) return nullptr;
    }
    if (view != nullptr) return strided_view(operands[0], view->map());
    dense::Instruction call{node.kernel(), x.dtype(), all_axes(operands.size())};
    return dense::fuse(std::move(operands), {std::move(call)}, whole(x.shape()), 0);
}

std::optional<Aggregate> aggregate_of(const Reduction& reduce) {
    using enum Statistic;
    const auto table = std::to_array<std::pair<const Reduction*, Aggregate>>({
        {&reduction::sum, {sum}},
        {&reduction::prod, {prod}},
        {&reduction::min, {min}},
        {&reduction::all, {min}},
        {&reduction::max, {max}},
        {&reduction::any, {max}},
        {&reduction::mean, {mean}},
        {&reduction::nanmean, {mean, true}},
        {&reduction::real_var, {var}},
        {&reduction::real_nanvar, {var, true}},
        {&reduction::real_std, {Statistic::std}},
        {&reduction::real_nanstd, {Statistic::std, true}},
    });
    for (const auto& [known, aggregate] : table) {
        if (known == &reduce) return aggregate;
    }
    return std::nullopt;
}

std::optional<Reduced> as_plain_reduction(const Expr& x) {
    const auto* node = pending_as<ReduceNode>(x);
    if (node == nullptr) return std::nullopt;
    const Expr& operand = node->inputs()[0];
    const std::optional<Aggregate> aggregate = aggregate_of(node->reduction());
    if (!aggregate || !is_dense_numbers(operand) || is_complex(operand.dtype()) ||
        is_empty(whole(operand.shape()))) {
        return std::nullopt;
    }
    const double ddof =
        node->reduction().averages ? reduced_count(operand, node->axes()) - node->divisor() : 0;
    return Reduced{operand, node->axes(), *aggregate, ddof};
}

std::optional<Reduced> as_reduction_with_axes_kept(const Expr& x) {
    const auto* view = pending_as<ViewNode>(x);
    std::optional<Reduced> reduced =
        view != nullptr ? as_plain_reduction(view->inputs()[0]) : std::nullopt;
    if (!reduced || reduced->axes.empty()) return std::nullopt;
    const Expr expected = expand_dims(view->inputs()[0], reduced->axes);
    return node_as<ViewNode>(expected)->map() == view->map() ? reduced : std::nullopt;
}

bool is_nan_test(const Expr& test, const Expr& x) {
    const Operands* operands = op::isnan.operands_of(test);
    return operands != nullptr && operands->front().is(x);
}

/// `nanmax(x)` is built as `where(isnan(x).all(), nan, where(isnan(x), -inf, x).max())`.
std::optional<Reduced> as_extreme_of_present(const Expr& x) {
    const Operands* outer = op::where.operands_of(x);
    if (outer == nullptr || !is_float(x.dtype())) return std::nullopt;
    const std::optional<Reduced> all = as_reduction_with_axes_kept((*outer)[0]);
    const std::optional<Reduced> found =
        all ? as_reduction_with_axes_kept((*outer)[2]) : std::nullopt;
    const Operands* inner = found ? op::where.operands_of(found->x) : nullptr;
    if (inner == nullptr || all->axes != found->axes || all->aggregate.statistic != Statistic::min)
        return std::nullopt;

    const Expr& operand = (*inner)[2];
    const Statistic end = found->aggregate.statistic;
    const std::optional<Scalar> missing = uniform_value((*outer)[1]);
    const std::optional<Scalar> filler = uniform_value((*inner)[1]);
    if (!missing || !std::isnan(missing->real()) || !filler || !std::isinf(filler->real()) ||
        end != (filler->real() > 0 ? Statistic::min : Statistic::max) ||
        !is_nan_test(all->x, operand) || !is_nan_test((*inner)[0], operand)) {
        return std::nullopt;
    }
    return Reduced{.x = operand, .axes = found->axes, .aggregate = {end, true}, .keeps_axes = true};
}

/// Only a rule makes this, so it needs no gradient.
class CopiedFunction final : public ElementwiseNode {
public:
    CopiedFunction(const Node& model, const std::vector<Expr>& inputs)
        : ElementwiseNode(model.kernel(), model.type().dtype, Unfilled::computed, inputs),
          name_(model.describe()),
          cost_(model.cost()) {}

    std::string describe() const override { return name_; }
    int cost() const override { return cost_; }

private:
    std::string name_;
    int cost_;
};

std::optional<Expr> common_number(const Merger::Parts& parts) {
    const std::optional<Scalar> first = uniform_value(parts[0]);
    const auto agrees = [&](const Expr& part) {
        const std::optional<Scalar> value = uniform_value(part);
        return value && has_same_bits(*value, *first);
    };
    if (!first || !std::ranges::all_of(parts, agrees)) return std::nullopt;
    return full({}, *first);
}

}  // namespace

DensePtr values_at_hand(const Expr& x, Index most_elements) {
    return values_within(x, most_elements, 10);
}

std::optional<Scalar> uniform_value(const Expr& x) {
    if (!is_numeric(x.dtype()) || is_empty(whole(x.shape()))) return std::nullopt;
    if (std::optional<Scalar> constant = constant_value(x)) return constant;
    const DensePtr values = values_at_hand(x, 2 * max_rank);
    if (values == nullptr || cell_count(without_repeats(x).shape) > 1) return std::nullopt;
    return values->read(whole(Shape(x.rank(), 1))).item();
}

Expr same_function(const Node& model, const std::vector<Expr>& operands) {
    return make_node<CopiedFunction>(model, operands);
}

bool has_same_bits(const Scalar& a, const Scalar& b) {
    return a.dtype() == b.dtype() && std::memcmp(a.bytes(), b.bytes(), item_size(a.dtype())) == 0;
}

std::optional<Reduced> as_reduced(const Expr& x) {
    std::optional<Reduced> plain = as_plain_reduction(x);
    return plain ? plain : as_extreme_of_present(x);
}

std::optional<Expr> Merger::merge(const Parts& parts) {
    if (const auto known = merged_.find(&parts[0].node()); known != merged_.end()) {
        const auto is_same = [](const Expr& a, const Expr& b) { return a.is(b); };
        if (std::ranges::equal(known->second.first, parts, is_same)) return known->second.second;
    }
    const auto is_alike = [&](const Expr& part) {
        return part.dtype() == parts[0].dtype() && part.rank() == parts[0].rank() &&
               !part.is_sparse();
    };
    if (--steps_left_ < 0 || !std::ranges::all_of(parts, is_alike)) return std::nullopt;
    check_job();
    std::optional<Expr> result = common_number(parts);
    if (!result) result = merge_operands_(parts);
    if (!result) result = merge_function(parts);
    if (result) merged_.emplace(&parts[0].node(), std::pair(parts, *result));
    return result;
}

std::optional<Expr> Merger::merge_function(const Parts& parts) {
    const Node& model = parts[0].node();
    const auto is_same_function = [&](const Expr& part) {
        return is_pending_function(part) && part.node().kernel() == model.kernel();
    };
    if (!std::ranges::all_of(parts, is_same_function)) return std::nullopt;
    std::vector<Expr> operands;
    Shape shape;
    for (std::size_t input = 0; input < model.inputs().size(); ++input) {
        const std::optional<Expr> operand = merge(inputs(parts, input));
        if (!operand) return std::nullopt;
        if (operand->rank() > 0) {
            if (!shape.empty() && shape != operand->shape()) return std::nullopt;
            shape = operand->shape();
        }
        operands.push_back(*operand);
    }
    for (Expr& operand : operands) operand = broadcast_to(operand, shape);
    return same_function(model, operands);
}

Merger::Parts Merger::inputs(const Parts& parts, std::size_t input) {
    Parts found;
    found.reserve(parts.size());
    for (const Expr& part : parts) found.push_back(part.node().inputs()[input]);
    return found;
}

}  // namespace eindb
