#include "core/base/error.h"
#include "core/ops/elementwise/tables.h"
#include "core/ops/scan.h"
#include "core/registry/families.h"
#include "core/registry/registry.h"
#include "core/registry/tables/along_axis.h"

namespace eindb {
namespace {

Value running(const ElementwiseOp& op, const Call& call) {
    const auto [x, axis] = along_axis(call);
    const DType widest = is_unsigned(x.dtype()) ? DType::uint64 : DType::int64;
    const DType dtype = call.dtype().value_or(is_integral(x.dtype()) ? widest : x.dtype());
    return accumulate(op, cast(x, dtype), axis);
}

const ElementwiseOp& binary_op(std::string_view name) {
    const std::string& main_name = registry().at(name).operation.name;
    for (const auto table : elementwise_tables) {
        for (const ElementwiseOp* op : table()) {
            if (op->name == main_name && op->arity() == 2) return *op;
        }
    }
    fail(ErrorCode::bad_request, "'{}' is not an elementwise function of two operands", name);
}

Value run_accumulate(const Call& call) {
    const Expr x = call.tensor("x");
    return accumulate(binary_op(call["op"].to_text()), x, call.axis("axis", x.rank()));
}

Value run_diff(const Call& call) {
    const Expr x = call.tensor("x");
    const std::size_t axis = call.axis("axis", x.rank());
    const Index times = call["n"].to_index();
    if (times == 0) return diff(x, 0, axis);

    Shape edge = x.shape();
    edge[axis] = 1;
    std::vector<Expr> parts;
    for (const std::string_view name : {"prepend", "x", "append"}) {
        if (call[name].is_none()) continue;
        const Expr part = call.tensor(name);
        parts.push_back(part.rank() > 0 ? part
                                        : with_layout(broadcast_to(cast(part, part.dtype()), edge),
                                                      x.layout()));
    }
    return diff(parts.size() == 1 ? x : concatenate(parts, axis), times, axis);
}

}  // namespace

Family scan_family() {
    std::vector<Operation> operations{
        {.name = "cumsum",
         .signature = "x|a, axis|axes=None, dtype=None",
         .summary = "Running sums along an axis, or over x flattened.",
         .differentiable = true,
         .run = [](const Call& call) { return running(op::add, call); }},
        {.name = "cumprod",
         .signature = "x|a, axis|axes=None, dtype=None",
         .summary = "Running products along an axis, or over x flattened.",
         .differentiable = true,
         .run = [](const Call& call) { return running(op::mul, call); }},
        {.name = "accumulate",
         .signature = "x, op, axis=0",
         .summary = "Running results of the elementwise function named op, such as 'maximum'.",
         .differentiable = true,
         .run = run_accumulate},
        {.name = "diff",
         .signature = "x|a, n=1, axis|axes=-1, prepend=None, append=None",
         .summary = "The differences between neighbours along an axis, taken n times.",
         .differentiable = true,
         .run = run_diff},
    };
    return {"Scans", std::move(operations)};
}

}  // namespace eindb
