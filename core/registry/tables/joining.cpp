// Operations that join, split and repeat tensors.

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/registry/families.h"
#include "core/registry/tables/along_axis.h"
#include "core/value/node_memory.h"

namespace eindb {
namespace {

std::vector<Expr> parts_to_join(const Call& call) {
    std::vector<Expr> parts = call["tensors"].to_tensors();
    if (parts.empty()) fail(ErrorCode::bad_request, "at least one tensor is needed");
    if (const std::optional<DType> dtype = call.dtype()) {
        for (Expr& part : parts) part = cast(part, *dtype);
    }
    return parts;
}

Value run_concatenate(const Call& call) {
    std::vector<Expr> parts = parts_to_join(call);
    if (call["axis"].is_none()) {
        for (Expr& part : parts) part = flatten(part);
        return concatenate(parts, 0);
    }
    if (parts[0].rank() == 0) {
        fail(ErrorCode::shape_mismatch, "tensors of rank 0 have no axis to join along; use stack");
    }
    return concatenate(parts, call.axis("axis", parts[0].rank()));
}

Value run_stack(const Call& call) {
    const std::vector<Expr> parts = parts_to_join(call);
    return stack(parts, call.axis("axis", parts[0].rank() + 1));
}

/// The parts, with leading axes added up to `rank`.
std::vector<Expr> parts_of_least_rank(const Call& call, std::size_t rank) {
    std::vector<Expr> parts = parts_to_join(call);
    for (Expr& part : parts) {
        if (part.rank() < rank) part = expand_dims(part, all_axes(rank - part.rank()));
    }
    return parts;
}

Value run_hstack(const Call& call) {
    const std::vector<Expr> parts = parts_of_least_rank(call, 1);
    return concatenate(parts, parts[0].rank() == 1 ? 0 : 1);
}

bool is_one_number(const Value& value) {
    const auto* x = value.get<Expr>();
    return value.get<Scalar>() != nullptr || (x != nullptr && x->rank() == 0);
}

std::vector<Index> equal_sizes(Index extent, Index count) {
    if (count <= 0) fail(ErrorCode::bad_request, "the number of parts is {}, not positive", count);
    if (extent % count != 0) {
        fail(ErrorCode::shape_mismatch, "an extent of {} does not make {} equal parts", extent,
             count);
    }
    const Reservation room = reserve_nodes(static_cast<std::size_t>(count));
    std::vector<Index> sizes(static_cast<std::size_t>(count), extent / count);
    return sizes;
}

Value split_by_sizes(const Expr& x, std::size_t axis, const Value& request) {
    const Index extent = x.shape()[axis];
    const std::vector<Index> sizes =
        is_one_number(request) ? equal_sizes(extent, request.to_index()) : request.to_indices();
    Index total = 0;
    for (const Index size : sizes) {
        if (size < 0) fail(ErrorCode::bad_request, "a part cannot have the size {}", size);
        total = checked_add(total, size);
    }
    if (total != extent) {
        fail(ErrorCode::shape_mismatch,
             "the sizes add up to {}, but axis {} of {} has {}; np.split takes indices instead",
             total, axis, to_string(x.type()), extent);
    }
    const Reservation room = reserve_nodes(sizes.size());
    std::vector<Value> parts;
    Index start = 0;
    for (const Index size : sizes) {
        parts.emplace_back(narrow(x, axis, start, size));
        start += size;
    }
    return Value::list(std::move(parts));
}

Value run_split(const Call& call) {
    const Expr x = call.tensor("x");
    return split_by_sizes(x, call.axis("axis", x.rank()), call["num_or_size_splits"]);
}

Value run_numpy_split(const Call& call) {
    const Expr x = call.tensor("x");
    const std::size_t axis = call.axis("axis", x.rank());
    const Value& request = call["indices_or_sections"];
    if (is_one_number(request)) return split_by_sizes(x, axis, request);

    const std::vector<Index> indices = request.to_indices();
    const Reservation room = reserve_nodes(indices.size());
    std::vector<Value> parts;
    std::vector<Subscript> subscripts(axis + 1, Slice{});
    std::optional<Index> start;
    const auto cut = [&](std::optional<Index> stop) {
        subscripts[axis] = Slice{start, stop, std::nullopt};
        parts.emplace_back(subscript(x, subscripts));
        start = stop;
    };
    for (const Index index : indices) cut(index);
    cut(std::nullopt);
    return Value::list(std::move(parts));
}

/// Each position of `counts`, as many times as it says.
Expr repeated_positions(const Array& counts) {
    const auto* count = counts.data<Index>();
    Index total = 0;
    for (Index i = 0, size = counts.size(); i < size; ++i) {
        if (count[i] < 0) fail(ErrorCode::bad_request, "cannot repeat {} times", count[i]);
        total = checked_add(total, count[i]);
    }
    const auto bytes = static_cast<std::size_t>(byte_count(DType::int64, {total}));
    Array positions = Array::over(DType::int64, {total},
                                  allocate_buffer(Reservation::require(bytes, "uneven repeats")));
    auto* out = positions.mutable_data<Index>();
    for (Index i = 0, size = counts.size(); i < size; ++i) out = std::fill_n(out, count[i], i);
    return leaf(std::move(positions));
}

Value run_repeat(const Call& call) {
    const auto [x, axis] = along_axis(call);
    const Expr counts = call.tensor("repeats");
    if (!is_integral(counts.dtype()) && counts.shape() != Shape{0}) {
        fail(ErrorCode::type_error, "repeats must be integers, not {}", call["repeats"].describe());
    }
    if (counts.rank() == 0 || counts.shape() == Shape{1}) {
        return repeat(x, call["repeats"].to_indices()[0], axis);
    }
    if (counts.shape() != Shape{x.shape()[axis]}) {
        fail(ErrorCode::shape_mismatch, "an axis of {} needs as many repeats, not the shape {}",
             x.shape()[axis], to_string(counts.shape()));
    }
    return take(x, repeated_positions(evaluate(cast(counts, DType::int64))), axis);
}

Value run_tile(const Call& call) { return tile(call.tensor("x"), call["multiples"].to_indices()); }

}  // namespace

Family joining_family() {
    return {
        "Shape",
        {
            {.name = "concatenate",
             .aliases = {"concat"},
             .signature = "tensors|arrays, axis=0, *, dtype=None",
             .summary = "Tensors joined along an axis that they have, or flattened for None.",
             .differentiable = true,
             .run = run_concatenate},
            {.name = "stack",
             .signature = "tensors|arrays, axis=0, *, dtype=None",
             .summary = "Tensors of one shape joined along a new axis.",
             .differentiable = true,
             .run = run_stack},
            {.name = "vstack",
             .aliases = {"row_stack"},
             .signature = "tensors|tup, *, dtype=None",
             .summary = "Tensors joined as rows.",
             .differentiable = true,
             .run = [](const Call& call) { return concatenate(parts_of_least_rank(call, 2), 0); }},
            {.name = "hstack",
             .signature = "tensors|tup, *, dtype=None",
             .summary = "Tensors joined along their second axis, or vectors end to end.",
             .differentiable = true,
             .run = run_hstack},
            {.name = "split",
             .signature = "x|tensor, num_or_size_splits, axis=0",
             .summary = "A list of that many equal parts, or of parts of those sizes.",
             .differentiable = true,
             .gives = Gives::pieces,
             .run = run_split},
            {.name = "np.split",
             .signature = "x|ary, indices_or_sections, axis=0",
             .summary = "A list of that many equal parts, or of the parts between those indices.",
             .differentiable = true,
             .gives = Gives::pieces,
             .run = run_numpy_split},
            {.name = "tile",
             .signature = "x|A|tensor, multiples|reps",
             .summary = "The whole tensor repeated along each axis.",
             .differentiable = true,
             .run = run_tile},
            {.name = "repeat",
             .signature = "x|a, repeats, axis=None",
             .summary = "Each element repeated, by one count or by a count of its own.",
             .differentiable = true,
             .run = run_repeat},
        },
    };
}

}  // namespace eindb
