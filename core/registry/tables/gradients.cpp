#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/grad.h"
#include "core/plan/plan.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Expr tensor_argument(const Value& value, std::string_view role) {
    if (const auto* x = value.get<Expr>()) return *x;
    fail(ErrorCode::type_error, "{} must be a tensor, not {}", role, value.describe());
}

Value run_grad(const Call& call) {
    const Expr loss = tensor_argument(call["loss"], "the loss");
    const auto* list = call["x"].get<List>();
    if (list == nullptr) return gradients(loss, {tensor_argument(call["x"], "x")})[0];

    std::vector<Expr> targets;
    for (const Value& item : *list->items) targets.push_back(tensor_argument(item, "each target"));
    const std::vector<Expr> results = gradients(loss, targets);
    return Value::list({results.begin(), results.end()});
}

Value run_persist(const Call& call) {
    const auto* list = call["x"].get<List>();
    std::vector<Expr> tensors;
    for (const Value& item : list != nullptr ? *list->items : std::vector{call["x"]}) {
        tensors.push_back(tensor_argument(item, "what is persisted"));
    }
    hold(tensors);
    for (Expr& x : tensors) x = leaf(x.node().held());
    if (list == nullptr) return tensors[0];
    return Value::list({tensors.begin(), tensors.end()});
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
            {.name = "persist",
             .signature = "x",
             .summary = "Computes a tensor, or a list of them together, and forgets how; no "
                        "gradient flows through it.",
             .run = run_persist},
        },
    };
}

}  // namespace eindb
