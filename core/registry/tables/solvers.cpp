#include "core/ops/solvers.h"

#include "core/registry/families.h"

namespace eindb {

Family solver_family() {
    std::vector<Operation> operations{
        {.name = "solve",
         .signature = "a, b",
         .summary = "The x with a @ x == b, for a square matrix or a stack of them.",
         .differentiable = true,
         .run = [](const Call& call) { return solve(call.tensor("a"), call.tensor("b")); }},
        {.name = "inv",
         .signature = "a",
         .summary = "The inverse of a square matrix, or of each in a stack.",
         .differentiable = true,
         .run = [](const Call& call) { return inv(call.tensor("a")); }},
        {.name = "pinv",
         .signature = "a, rcond|rtol=None",
         .summary =
             "The pseudo-inverse, without singular values up to rcond (1e-15) of the largest.",
         .differentiable = true,
         .run =
             [](const Call& call) {
                 const Value& cutoff = call["rcond"];
                 return pinv(call.tensor("a"), cutoff.is_none() ? 1e-15 : cutoff.to_double());
             }},
    };
    return {"Linear algebra", std::move(operations)};
}

}  // namespace eindb
