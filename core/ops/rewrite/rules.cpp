#include "core/ops/rewrite/rules.h"

#include <array>
#include <span>

#include "core/ops/computed_as.h"
#include "core/ops/elementwise.h"
#include "core/ops/products.h"
#include "core/ops/reduce/reduce_node.h"
#include "core/ops/rewrite/from_statistics.h"
#include "core/ops/rewrite/one_pass.h"
#include "core/ops/shape/concatenate_node.h"
#include "core/ops/shape/reshape_node.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"
#include "core/plan/schedule.h"

namespace eindb {
namespace {

/// `x[1:].T` is one index map.
std::optional<Expr> merge_views(const Expr& x) {
    const auto* outer = pending_as<ViewNode>(x);
    const auto* inner = outer != nullptr ? pending_as<ViewNode>(outer->inputs()[0]) : nullptr;
    // A view of rank 0 is dense, whatever it views.
    if (inner == nullptr || inner->type().shape.empty()) return std::nullopt;
    if (outer->map().repeats() && is_thin_view(outer->inputs()[0])) return std::nullopt;
    return view(inner->inputs()[0], inner->map().then(outer->map()));
}

std::optional<Expr> merge_reshapes(const Expr& x) {
    const auto* outer = pending_as<ReshapeNode>(x);
    const auto* inner = outer != nullptr ? pending_as<ReshapeNode>(outer->inputs()[0]) : nullptr;
    if (inner == nullptr) return std::nullopt;
    return reshape(inner->inputs()[0], x.shape());
}

/// Keeps repeated appends from nesting ever deeper.
std::optional<Expr> merge_concatenations(const Expr& x) {
    // Doubling again and again would otherwise list every copy.
    constexpr std::size_t most_parts = 64;
    const auto* outer = pending_as<ConcatenateNode>(x);
    if (outer == nullptr || !x.is_sparse()) return std::nullopt;
    std::vector<Expr> parts;
    for (const Expr& part : outer->inputs()) {
        const auto* inner = pending_as<ConcatenateNode>(part);
        if (inner != nullptr && inner->axis() == outer->axis()) {
            parts.insert(parts.end(), inner->inputs().begin(), inner->inputs().end());
        } else {
            parts.push_back(part);
        }
        if (parts.size() > most_parts) return std::nullopt;
    }
    if (parts.size() == outer->inputs().size()) return std::nullopt;
    return concatenate(parts, outer->axis());
}

/// A dense, inexact `sum(function(operands), axes)`.
struct SumOf {
    const Operands& operands;
    const Axes& axes;
};

std::optional<SumOf> as_sum_of(const ElementwiseOp& function, const Expr& x) {
    const auto* node = pending_as<ReduceNode>(x);
    if (node == nullptr || &node->reduction() != &reduction::sum) return std::nullopt;
    const Expr& terms = node->inputs()[0];
    const Operands* operands = function.operands_of(terms);
    if (operands == nullptr || terms.is_sparse() || !is_inexact(terms.dtype())) return std::nullopt;
    return SumOf{*operands, node->axes()};
}

/// `(x ** 2).sum()` need not make the squares first.
std::optional<Expr> square_while_summing(const Expr& x) {
    const auto total = as_sum_of(op::square, x);
    if (!total || !is_float(x.dtype())) return std::nullopt;
    return reduction::sum_of_squares(total->operands[0], total->axes);
}

/// `(a[:, :, None] * b).sum(1)` is a matrix product.
std::optional<Expr> contract_products(const Expr& x) {
    const auto total = as_sum_of(op::mul, x);
    if (!total) return std::nullopt;
    return sum_of_products(total->operands[0], total->operands[1], total->axes);
}

}  // namespace

std::span<const Rule> rewrite_rules() {
    static constexpr std::array table{
        Rule{"merge views", merge_views},
        Rule{"merge reshapes", merge_reshapes},
        Rule{"merge concatenations", merge_concatenations},
        Rule{"group in one pass", group_in_one_pass},
        Rule{"roll in one pass", roll_in_one_pass},
        Rule{"sum of squares", square_while_summing},
        Rule{"sum of products", contract_products},
        Rule{"reduce by blocks", reduce_from_statistics},
        Rule{"count by blocks", count_from_statistics},
        Rule{"skip settled blocks", skip_settled_blocks},
        Rule{"skip losing blocks", skip_losing_blocks},
        Rule{"cheaper form", cheaper_form},
    };
    return table;
}

}  // namespace eindb
