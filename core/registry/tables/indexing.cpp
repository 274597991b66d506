#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/view.h"
#include "core/registry/families.h"
#include "core/registry/tables/along_axis.h"

namespace eindb {
namespace {

Value run_take(const Call& call) {
    const auto [x, axis] = along_axis(call);
    const Expr indices = call.tensor("indices");
    const std::string& mode = call["mode"].to_text();
    const Index extent = x.shape()[axis];
    if (mode != "raise" && mode != "wrap" && mode != "clip") {
        fail(ErrorCode::bad_request, "the mode is 'raise', 'wrap' or 'clip', not '{}'", mode);
    }
    if (mode == "raise" || extent == 0 || is_inexact(indices.dtype()))
        return take(x, indices, axis);

    const Expr wide = cast(indices, DType::int64);
    if (mode == "wrap") {
        return take(x, op::mod(wide, number(Scalar::integer(extent))), axis);
    }
    const Expr raised = op::maximum(wide, number(Scalar::integer(0)));
    return take(x, op::minimum(raised, number(Scalar::integer(extent - 1))), axis);
}

Value run_nonzero(const Call& call) {
    const Expr x = call.tensor("x");
    if (x.rank() == 0) fail(ErrorCode::shape_mismatch, "a rank-0 tensor has no axes to index");
    const Expr coordinates = argwhere(x);
    std::vector<Value> columns;
    columns.reserve(x.rank());
    for (Index axis = 0; axis < coordinates.shape()[1]; ++axis) {
        columns.emplace_back(subscript(coordinates, {Slice{}, axis}));
    }
    return Value::tuple(std::move(columns));
}

}  // namespace

Family indexing_family() {
    std::vector<Operation> operations{
        {.name = "take",
         .signature = "x|a, indices, axis=None, *, mode='raise'",
         .summary = "The slices at these indices along an axis, or the elements of x flattened.",
         .differentiable = true,
         .run = run_take},
        {.name = "take_along_axis",
         .signature = "x|arr, indices, axis=-1",
         .summary = "From each row along the axis, the elements at that row's own indices.",
         .differentiable = true,
         .run =
             [](const Call& call) {
                 const auto [x, axis] = along_axis(call);
                 return take_along_axis(x, call.tensor("indices"), axis);
             }},
        {.name = "argwhere",
         .signature = "x|a",
         .summary = "The [n, ndim] coordinates of the non-zero elements, in row-major order.",
         .run = [](const Call& call) { return argwhere(call.tensor("x")); }},
        {.name = "nonzero",
         .signature = "x|a",
         .summary = "For each axis, the indices of the non-zero elements.",
         .gives = Gives::several,
         .run = run_nonzero},
        {.name = "flatnonzero",
         .signature = "x|a",
         .summary = "The row-major positions of the non-zero elements.",
         .run = [](const Call& call) { return flatten(argwhere(flatten(call.tensor("x")))); }},
    };
    return {"Indexing", std::move(operations)};
}

}  // namespace eindb
