#include "core/ops/elementwise.h"
#include "core/ops/scan.h"
#include "core/registry/families.h"
#include "core/registry/tables/along_axis.h"

namespace eindb {
namespace {

Value run_cumsum(const Call& call) {
    const auto [x, axis] = along_axis(call);
    const DType widest = is_unsigned(x.dtype()) ? DType::uint64 : DType::int64;
    return cumsum(cast(x, call.dtype().value_or(is_inexact(x.dtype()) ? x.dtype() : widest)), axis);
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
         .run = run_cumsum},
        {.name = "diff",
         .signature = "x|a, n=1, axis|axes=-1, prepend=None, append=None",
         .summary = "The differences between neighbours along an axis, taken n times.",
         .differentiable = true,
         .run = run_diff},
    };
    return {"Scans", std::move(operations)};
}

}  // namespace eindb
