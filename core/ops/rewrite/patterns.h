#pragma once

// Recognising parts of a graph, for the rules in one_pass.h.

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/graph/node.h"
#include "core/ops/groups.h"

namespace eindb {

/// The values of `x` if they take only a few views and kernels over values that exist, of which
/// there are at most `most_elements` in each tensor; otherwise null.
DensePtr values_at_hand(const Expr& x, Index most_elements);

/// The element that `x` has everywhere, if that is plain to see.
std::optional<Scalar> uniform_value(const Expr& x);

/// The kernel of the elementwise node `model` on other operands. It has no gradient.
Expr same_function(const Node& model, const std::vector<Expr>& operands);

bool has_same_bits(const Scalar& a, const Scalar& b);

/// A reduction of real, dense values that a scatter-reduce or a rolling window might do.
struct Reduced {
    Expr x;
    Axes axes;
    Aggregate aggregate;
    /// Of a variance.
    double ddof = 0;
    bool keeps_axes = false;
};

std::optional<Reduced> as_reduced(const Expr& x);

/// Where several expressions apply the same elementwise functions to operands of their own, this
/// applies those functions once, to operands that each stand for all of theirs.
class Merger {
public:
    using Parts = std::vector<Expr>;
    /// Gives what stands for some operands, in one shape for all that meet in a function.
    using Operands = std::function<std::optional<Expr>(const Parts&)>;

    explicit Merger(Operands merge_operands) : merge_operands_(std::move(merge_operands)) {}

    /// Of rank 0 if the parts are all one number. Empty if they are not alike.
    std::optional<Expr> merge(const Parts& parts);

    /// One input of each part.
    static Parts inputs(const Parts& parts, std::size_t input);

private:
    std::optional<Expr> merge_function(const Parts& parts);

    Operands merge_operands_;
    /// By the first part.
    std::unordered_map<const Node*, std::pair<Parts, Expr>> merged_;
    int steps_left_ = 64;
};

}  // namespace eindb
