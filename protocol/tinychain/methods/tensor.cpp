// The methods that only tensors have: indexing, attributes, reductions and shapes.

#include <algorithm>

#include "core/ops/elementwise.h"
#include "core/ops/order.h"
#include "core/ops/products.h"
#include "core/ops/products/labelled.h"
#include "core/ops/reduce.h"
#include "core/ops/reduce/statistics.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"
#include "core/tensor/grain.h"
#include "protocol/tinychain/methods/method.h"
#include "protocol/tinychain/state/names.h"
#include "protocol/tinychain/state/tensors.h"

namespace eindb::tinychain {
namespace {

State count_state(Index count) { return Scalar::integer(count).cast(DType::uint64); }

State shape_state(const Shape& shape) {
    Tuple extents;
    for (const Index extent : shape) extents.push_back(count_state(extent));
    return extents;
}

bool is_set(const State& flag) { return !flag.is_none() && flag.to_number().to_bool(); }

Axes axes_from(const State& state, const Expr& x) {
    return state.is_none() ? all_axes(x.rank()) : normalize_axes(state.to_indices(), x.rank());
}

/// `sum(a * b, axes)` as a contraction, if a factor is sparse and both are broadcast.
std::optional<Expr> sparse_contraction(const Expr& a, const Expr& b, const Axes& axes) {
    const IndexMap left = without_repeats(a);
    const IndexMap right = without_repeats(b);
    if (left.shape == a.shape() || right.shape == a.shape() ||
        broadcast_shapes(left.shape, right.shape) != a.shape()) {
        return std::nullopt;
    }
    TermLabels kept = all_axes(a.rank());
    for (const std::size_t axis : axes) std::erase(kept, axis);
    const Expr result = contract_terms(
        {{view(a, left), all_axes(a.rank())}, {view(b, right), all_axes(b.rank())}}, kept);
    // With a dense factor the result is dense, and may be too large to walk.
    const auto bytes = try_byte_count(result.dtype(), result.shape());
    const bool is_modest = result.is_sparse() || (bytes && stays_cached(*bytes));
    return is_modest ? std::optional(result) : std::nullopt;
}

/// The client's einsum is a broadcast product and a sum. The engine finds the contraction in that
/// for dense floats. Here it also holds for integers, whose sums wrap as their products do.
Expr sum_of_elements(const Expr& x, const Axes& axes) {
    const Operands* factors = op::mul.operands_of(x);
    if (x.dtype() == DType::boolean || factors == nullptr) return sum(x, axes);
    const Expr& a = factors->front();
    const Expr& b = factors->back();
    const std::optional<Expr> contraction =
        x.is_sparse() ? sparse_contraction(a, b, axes) : sum_of_products(a, b, axes);
    return contraction ? *contraction : sum(x, axes);
}

StateMethod reduction_method(std::string name, const Reduction& reduce) {
    const auto run = [&reduce](const MethodCall& call) {
        const Expr x = call.self.to_tensor();
        Axes axes = axes_from(call[0], x);
        std::sort(axes.begin(), axes.end());
        const bool is_sum = &reduce == &reduction::sum;
        Expr result = is_sum ? sum_of_elements(x, axes) : reduce(x, axes);
        if (&reduce != &reduction::any && &reduce != &reduction::all) {
            result =
                cast(result, is_sum && x.dtype() == DType::boolean ? DType::uint64 : x.dtype());
        }
        if (is_set(call[1])) result = expand_dims(result, axes);
        return derived(result.rank() == 0 ? result : with_layout(result, x.layout()));
    };
    return {std::move(name), StateMethod::Takes::get_or_post, {"axes?", "keepdims?"}, run};
}

State run_norm(const MethodCall& call) {
    const Expr given = call.self.to_tensor();
    const Expr x = cast(given, floating_dtype(given.dtype()));
    Axes axes = axes_from(call[0], x);
    if (call[0].is_none() && axes.size() > 2) axes.erase(axes.begin(), axes.end() - 2);
    return derived(vector_norm(x, axes, is_set(call[1])));
}

State run_reshape(const MethodCall& call) {
    Shape shape;
    for (const State& extent : call[0].to_tuple()) {
        if (!extent.is_none()) check_tensor_shape({extent.to_index()});
        shape.push_back(extent.is_none() ? -1 : extent.to_index());
    }
    const Expr result = reshape(call.self.to_tensor(), shape);
    check_tensor_shape(result.shape());
    return derived(result);
}

State run_transpose(const MethodCall& call) {
    const Expr x = call.self.to_tensor();
    Axes order = axes_from(call[0], x);
    if (call[0].is_none()) std::reverse(order.begin(), order.end());
    if (order.size() != x.rank()) {
        fail(ErrorCode::bad_request, "the permutation needs {} axes, not {}", x.rank(),
             order.size());
    }
    return derived(transpose(x, order));
}

/// Each position is that of the input's axis before which a new one goes.
State run_expand_dims(const MethodCall& call) {
    const Expr x = call.self.to_tensor();
    const auto rank = static_cast<Index>(x.rank());
    std::vector<Index> positions = call[0].is_none() ? std::vector{rank} : call[0].to_indices();
    for (Index& position : positions) {
        if (position != rank) position = static_cast<Index>(normalize_axis(position, x.rank()));
    }
    std::sort(positions.begin(), positions.end());
    validate_shape(Shape(x.rank() + positions.size(), 1));
    Axes axes;
    for (const Index position : positions) axes.push_back(position + axes.size());
    return derived(expand_dims(x, axes));
}

/// A method that makes one tensor of another and its key.
StateMethod transform_method(std::string name, std::vector<std::string_view> parameters,
                             Expr (*transform)(const Expr&, const State&)) {
    return {std::move(name), StateMethod::Takes::get, std::move(parameters),
            [transform](const MethodCall& call) {
                return derived(
                    transform(call.self.to_tensor(), call.arguments.empty() ? State() : call[0]));
            }};
}

StateMethod attribute_method(std::string name, State (*attribute)(const Expr&)) {
    return {std::move(name), StateMethod::Takes::get, {}, [attribute](const MethodCall& call) {
                return attribute(call.self.to_tensor());
            }};
}

}  // namespace

StateMethods tensor_methods() {
    using enum StateMethod::Takes;
    return {
        transform_method("", {"bounds"},
                         [](const Expr& x, const State& bounds) {
                             return gather(x, bounds_from(bounds, x.shape()));
                         }),
        {"",
         put,
         {"bounds", "value"},
         [](const MethodCall& call) {
             const Shape shape = call.self.to_tensor().shape();
             call.self.tensor()->write(bounds_from(call[0], shape), operand_of(call[1]));
             return State();
         }},

        attribute_method("dtype", [](const Expr& x) { return State(x.dtype()); }),
        attribute_method("shape", [](const Expr& x) { return shape_state(x.shape()); }),
        attribute_method("ndim", [](const Expr& x) { return count_state(std::ssize(x.shape())); }),
        attribute_method("size",
                         [](const Expr& x) { return count_state(element_count(x.shape())); }),
        attribute_method(
            "schema",
            [](const Expr& x) { return State(Tuple{x.dtype(), shape_state(x.shape())}); }),

        reduction_method("sum", reduction::sum),
        reduction_method("product", reduction::prod),
        reduction_method("max", reduction::max),
        reduction_method("min", reduction::min),
        reduction_method("all", reduction::all),
        reduction_method("any", reduction::any),
        {"norm", get_or_post, {"axis?", "keepdims?"}, run_norm},

        {"reshape", get, {"shape"}, run_reshape},
        {"transpose", get, {"permutation"}, run_transpose},
        {"expand_dims", get, {"axes"}, run_expand_dims},
        transform_method("broadcast", {"shape"},
                         [](const Expr& x, const State& shape) {
                             return broadcast_to(x, broadcast_shapes(x.shape(), shape_from(shape)));
                         }),
        transform_method(
            "cast", {"dtype"},
            [](const Expr& x, const State& dtype) { return cast(x, dtype_from(dtype)); }),
        transform_method("dense", {},
                         [](const Expr& x, const State&) { return with_layout(x, Layout::dense); }),
        transform_method(
            "sparse", {},
            [](const Expr& x, const State&) { return with_layout(x, Layout::sparse); }),
        transform_method("argsort", {},
                         [](const Expr& x, const State&) {
                             return cast(argsort(flatten(x), 0), DType::uint64);
                         }),
        transform_method("diagonal", {},
                         [](const Expr& x, const State&) {
                             return diagonal(x, 0, normalize_axis(-2, x.rank()), x.rank() - 1);
                         }),
    };
}

}  // namespace eindb::tinychain
