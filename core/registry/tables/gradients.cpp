#include "core/base/error.h"
#include "core/ops/grad.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Expr grad_argument(const Value& value, std::string_view role) {
    if (const auto* x = value.get<Expr>()) return *x;
    fail(ErrorCode::type_error, "{} must be a tensor, not {}", role, value.describe());
}

Value run_grad(const Call& call) {
    const Expr loss = grad_argument(call["loss"], "the loss");
    const auto* list = call["x"].get<List>();
    if (list == nullptr) return gradients(loss, {grad_argument(call["x"], "x")})[0];

    std::vector<Expr> targets;
    for (const Value& item : *list->items) targets.push_back(grad_argument(item, "each target"));
    const std::vector<Expr> results = gradients(loss, targets);
    return Value::list({results.begin(), results.end()});
}

}  // namespace

Family gradient_family() {
    return {
        "Gradients",
        {
            {.name = "grad",
             .signature = "loss, x",
             .summary = "The gradient of a rank-0 loss, as it was computed, for a tensor or for "
                        "each of a list.",
             .run = run_grad},
            {.name = "detach",
             .signature = "x",
             .summary = "The same values, through which no gradient flows.",
             .run = [](const Call& call) { return detach(call.tensor("x")); }},
        },
    };
}

}  // namespace eindb
