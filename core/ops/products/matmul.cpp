#include <algorithm>

#include "core/base/error.h"
#include "core/ops/products.h"
#include "core/ops/products/labelled.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// The axis of the right operand that `matmul` and `dot` sum over.
std::size_t row_axis(const Expr& b) { return b.rank() > 1 ? b.rank() - 2 : 0; }

void check_inner_extents(const Expr& a, const Expr& b) {
    const Index columns = a.shape().back();
    const Index rows = b.shape()[row_axis(b)];
    if (columns == rows) return;
    const bool transposing_fits = b.rank() > 1 && columns == b.shape().back();
    fail(ErrorCode::shape_mismatch,
         "left {} has {} columns, but right {} has {} rows; these must be equal{}",
         to_string(a.type()), columns, to_string(b.type()), rows,
         transposing_fits ? ", and transposing the right side would fit" : "");
}

}  // namespace

Expr matmul(const Expr& a, const Expr& b) {
    if (a.rank() == 0 || b.rank() == 0) {
        fail(ErrorCode::shape_mismatch,
             "cannot multiply {} and {} as matrices; to scale by a number, use *",
             to_string(a.type()), to_string(b.type()));
    }
    check_inner_extents(a, b);
    const auto batch_of = [](const Expr& x) {
        return Shape(x.shape().data(), x.shape().data() + row_axis(x));
    };
    const std::size_t batch = broadcast_shapes(batch_of(a), batch_of(b)).size();
    const auto batch_labels = [batch](const Expr& x) {
        const TermLabels all = all_axes(batch);
        return TermLabels(all.end() - static_cast<Index>(row_axis(x)), all.end());
    };

    const std::size_t row = batch;
    const std::size_t inner = batch + 1;
    const std::size_t column = batch + 2;
    LabelledTerm left{a, batch_labels(a)};
    LabelledTerm right{b, batch_labels(b)};
    TermLabels output = all_axes(batch);
    if (a.rank() > 1) {
        left.labels.push_back(row);
        output.push_back(row);
    }
    left.labels.push_back(inner);
    right.labels.push_back(inner);
    if (b.rank() > 1) {
        right.labels.push_back(column);
        output.push_back(column);
    }
    return contract_terms({left, right}, output);
}

Expr dot(const Expr& a, const Expr& b) {
    if (a.rank() == 0 || b.rank() == 0) return tensordot(a, b, {}, {});
    check_inner_extents(a, b);
    return tensordot(a, b, {a.rank() - 1}, {row_axis(b)});
}

Expr tensordot(const Expr& a, const Expr& b, const Axes& a_axes, const Axes& b_axes) {
    if (a_axes.size() != b_axes.size()) {
        fail(ErrorCode::shape_mismatch, "cannot pair {} axes on the left with {} on the right",
             a_axes.size(), b_axes.size());
    }
    const LabelledTerm left{a, all_axes(a.rank())};
    LabelledTerm right{b, all_axes(b.rank())};
    for (std::size_t& label : right.labels) label += a.rank();
    TermLabels output = all_axes(a.rank() + b.rank());

    for (std::size_t i = 0; i < a_axes.size(); ++i) {
        if (a.shape()[a_axes[i]] != b.shape()[b_axes[i]]) {
            fail(ErrorCode::shape_mismatch,
                 "axis {} of {} and axis {} of {} must have equal extents", a_axes[i],
                 to_string(a.type()), b_axes[i], to_string(b.type()));
        }
        std::erase(output, a_axes[i]);
        std::erase(output, right.labels[b_axes[i]]);
        right.labels[b_axes[i]] = a_axes[i];
    }
    return contract_terms({left, right}, output);
}

std::optional<Expr> sum_of_products(const Expr& a, const Expr& b, const Axes& axes) {
    if (a.is_sparse() || b.is_sparse() || is_empty(whole(a.shape()))) return std::nullopt;
    const IndexMap left = without_repeats(a);
    const IndexMap right = without_repeats(b);

    // Only a matrix times a matrix gains: in anything thinner, a fused loop is as fast.
    bool has_rows = false;
    bool has_columns = false;
    bool has_inner = false;
    TermLabels output;
    for (std::size_t axis = 0; axis < a.rank(); ++axis) {
        const bool in_a = left.shape[axis] > 1;
        const bool in_b = right.shape[axis] > 1;
        if (!in_a && !in_b && a.shape()[axis] > 1) return std::nullopt;
        if (std::ranges::count(axes, axis) != 0) {
            if (in_a != in_b) return std::nullopt;
            has_inner |= in_a;
            continue;
        }
        has_rows |= in_a && !in_b;
        has_columns |= in_b && !in_a;
        output.push_back(axis);
    }
    if (!has_rows || !has_columns || !has_inner) return std::nullopt;
    return contract_terms(
        {{view(a, left), all_axes(a.rank())}, {view(b, right), all_axes(b.rank())}}, output);
}

}  // namespace eindb
