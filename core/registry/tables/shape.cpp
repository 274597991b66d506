// Operations that rearrange the elements of one tensor.

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

/// The integers of a parameter that may be spread over `*more`, as in `x.reshape(2, 3)`.
std::vector<Index> spread_indices(const Call& call, std::string_view parameter) {
    const std::vector<Value>& more = call["more"].to_list();
    if (more.empty()) return call[parameter].to_indices();
    std::vector<Index> indices{call[parameter].to_index()};
    for (const Value& item : more) indices.push_back(item.to_index());
    return indices;
}

Expr reverse_axes(const Expr& x) {
    Axes reversed = all_axes(x.rank());
    std::reverse(reversed.begin(), reversed.end());
    return transpose(x, reversed);
}

/// The order "F" counts the first axis fastest.
Expr reshape_in_order(const Call& call, Shape shape) {
    const Expr x = call.tensor("x");
    const std::string& order = call["order"].to_text();
    if (order == "C") return reshape(x, shape);
    if (order != "F") fail(ErrorCode::bad_request, "order must be 'C' or 'F', not '{}'", order);
    std::reverse(shape.begin(), shape.end());
    return reverse_axes(reshape(reverse_axes(x), shape));
}

Value run_reshape(const Call& call) {
    // The third argument of `reshape(x, [2, 3], False)` is `copy`, not an extent.
    const std::vector<Value>& more = call["more"].to_list();
    const Scalar* third = more.size() == 1 ? more[0].get<Scalar>() : nullptr;
    const bool is_copy = third != nullptr && third->dtype() == DType::boolean;
    return reshape_in_order(call,
                            is_copy ? call["shape"].to_indices() : spread_indices(call, "shape"));
}

Value run_transpose(const Call& call) {
    const Expr x = call.tensor("x");
    if (call["permutation"].is_none()) return reverse_axes(x);
    const std::vector<Index> permutation = spread_indices(call, "permutation");
    if (permutation.size() != x.rank()) {
        fail(ErrorCode::shape_mismatch, "{} needs a permutation of {} axes, not {}",
             to_string(x.type()), x.rank(), to_string(permutation));
    }
    return transpose(x, normalize_axes(permutation, x.rank()));
}

Expr matrices_of(const Call& call) {
    Expr x = call.tensor("x");
    if (x.rank() < 2) {
        fail(ErrorCode::shape_mismatch, "{} has fewer than two axes", to_string(x.type()));
    }
    return x;
}

Value run_matrix_transpose(const Call& call) {
    const Expr x = matrices_of(call);
    return swap_axes(x, x.rank() - 2, x.rank() - 1);
}

Value run_moveaxis(const Call& call) {
    const Expr x = call.tensor("x");
    const Axes sources = normalize_axes(call["source"].to_indices(), x.rank());
    const Axes destinations = normalize_axes(call["destination"].to_indices(), x.rank());
    if (sources.size() != destinations.size()) {
        fail(ErrorCode::bad_request, "there are {} sources but {} destinations", sources.size(),
             destinations.size());
    }
    const std::size_t vacant = x.rank();
    Axes permutation(x.rank(), vacant);
    for (std::size_t i = 0; i < sources.size(); ++i) permutation[destinations[i]] = sources[i];
    for (const std::size_t axis : all_axes(x.rank())) {
        if (std::find(sources.begin(), sources.end(), axis) != sources.end()) continue;
        *std::find(permutation.begin(), permutation.end(), vacant) = axis;
    }
    return transpose(x, permutation);
}

Value run_expand_dims(const Call& call) {
    const Expr x = call.tensor("x");
    const std::vector<Index> axes =
        call["axes"].is_none() ? std::vector<Index>{-1} : call["axes"].to_indices();
    return expand_dims(x, normalize_axes(axes, x.rank() + axes.size()));
}

Value run_squeeze(const Call& call) {
    const Expr x = call.tensor("x");
    Axes axes = call.axes("axis", x.rank());
    if (call["axis"].is_none()) {
        std::erase_if(axes, [&](std::size_t axis) { return x.shape()[axis] != 1; });
    }
    return squeeze(x, axes);
}

Subscript subscript_of_bound(const Value& bound) {
    if (bound.is_none()) return Slice{};
    const auto* list = bound.get<List>();
    if (list == nullptr) return bound.to_index();
    const std::vector<Value>& items = *list->items;
    if (items.size() != 2 && items.size() != 3) {
        fail(ErrorCode::bad_request,
             "a bound is an index, None, [start, stop] or [start, stop, step], not a list of {}",
             items.size());
    }
    const auto part = [&](std::size_t i) -> std::optional<Index> {
        if (i >= items.size() || items[i].is_none()) return std::nullopt;
        return items[i].to_index();
    };
    return Slice{part(0), part(1), part(2)};
}

Value run_slice(const Call& call) {
    std::vector<Subscript> subscripts;
    for (const Value& bound : call["bounds"].to_list()) {
        subscripts.push_back(subscript_of_bound(bound));
    }
    return subscript(call.tensor("x"), subscripts);
}

Expr diagonal_of(const Call& call) {
    const Expr x = matrices_of(call);
    const Axes axes =
        normalize_axes({call["axis1"].to_index(), call["axis2"].to_index()}, x.rank());
    return diagonal(x, call["offset"].to_index(), axes[0], axes[1]);
}

Value run_trace(const Call& call) {
    const Expr elements = diagonal_of(call);
    const Axes last{elements.rank() - 1};
    const std::optional<DType> dtype = call.dtype();
    return dtype ? cast(sum(cast(elements, *dtype), last), *dtype) : sum(elements, last);
}

/// The order of a tensor's memory never shows, so it is only checked.
Value run_copy(const Call& call) {
    if (!call["order"].is_none()) call["order"].to_text();
    return call.tensor("x");
}

}  // namespace

Family shape_family() {
    return {
        "Shape",
        {
            {.name = "reshape",
             .signature = "x|a, shape|newshape, *more, order='C', copy=True",
             .summary = "The same elements in another shape, of which one extent may be -1.",
             .differentiable = true,
             .run = run_reshape},
            {.name = "flatten",
             .aliases = {"ravel"},
             .signature = "x|a, order='C'",
             .summary = "All the elements along one axis.",
             .differentiable = true,
             .run = [](const Call& call) { return reshape_in_order(call, {-1}); }},
            {.name = "transpose",
             .aliases = {"permute_dims"},
             .signature = "x|a, permutation|axes=None, *more",
             .summary = "The axes in the given order, or reversed.",
             .differentiable = true,
             .run = run_transpose},
            {.name = "T",
             .signature = "x",
             .summary = "The axes reversed.",
             .is_property = true,
             .differentiable = true,
             .run = [](const Call& call) { return reverse_axes(call.tensor("x")); }},
            {.name = "mT",
             .aliases = {"matrix_transpose"},
             .signature = "x",
             .summary = "The last two axes swapped.",
             .is_property = true,
             .differentiable = true,
             .run = run_matrix_transpose},
            {.name = "swapaxes",
             .signature = "x|a, axis1, axis2",
             .summary = "Two axes swapped.",
             .differentiable = true,
             .run =
                 [](const Call& call) {
                     const Expr x = call.tensor("x");
                     return swap_axes(x, call.axis("axis1", x.rank()),
                                      call.axis("axis2", x.rank()));
                 }},
            {.name = "moveaxis",
             .signature = "x|a, source, destination",
             .summary = "Some axes moved, with the others kept in order.",
             .differentiable = true,
             .run = run_moveaxis},
            {.name = "expand_dims",
             .signature = "x|a, axes|axis=None",
             .summary = "New axes of extent 1 at these positions, or one at the end.",
             .differentiable = true,
             .run = run_expand_dims},
            {.name = "squeeze",
             .signature = "x|a, axis|axes=None",
             .summary = "Without these axes of extent 1, or without all of them.",
             .differentiable = true,
             .run = run_squeeze},
            {.name = "broadcast_to",
             .aliases = {"broadcast"},
             .signature = "x|array, shape",
             .summary = "Repeated along new leading axes and axes of extent 1, to fill a shape.",
             .differentiable = true,
             .run =
                 [](const Call& call) {
                     return broadcast_to(call.tensor("x"), call["shape"].to_shape());
                 }},
            {.name = "slice",
             .signature = "x, bounds",
             .summary = "Indexing by a list: `x.slice([0, [1, 3], None])` is `x[0, 1:3, :]`.",
             .differentiable = true,
             .run = run_slice},
            {.name = "flip",
             .signature = "x|m, axis|axes=None",
             .summary = "Reversed along these axes, or along all.",
             .differentiable = true,
             .run =
                 [](const Call& call) {
                     const Expr x = call.tensor("x");
                     return flip(x, call.axes("axis", x.rank()));
                 }},
            {.name = "diagonal",
             .signature = "x|a, offset=0, axis1=0, axis2=1",
             .summary = "A diagonal of two axes, as a new last axis.",
             .differentiable = true,
             .run = diagonal_of},
            {.name = "trace",
             .signature = "x|a, offset=0, axis1=0, axis2=1, dtype=None",
             .summary = "The sum along a diagonal.",
             .differentiable = true,
             .run = run_trace},
            {.name = "np.linalg.diagonal",
             .signature = "x, *, offset=0, axis1=-2, axis2=-1",
             .summary = "A diagonal of the last two axes.",
             .differentiable = true,
             .run = diagonal_of},
            {.name = "np.linalg.trace",
             .signature = "x, *, offset=0, axis1=-2, axis2=-1, dtype=None",
             .summary = "The sum along a diagonal of the last two axes.",
             .differentiable = true,
             .run = run_trace},
            {.name = "copy",
             .signature = "x|a, order='K'",
             .summary = "The same values; no copy is ever needed, since values never alias.",
             .differentiable = true,
             .run = run_copy},
        },
    };
}

}  // namespace eindb
