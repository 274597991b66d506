#include "core/value/tensors_in.h"

#include "core/value/object.h"

namespace eindb {

std::vector<Expr> tensors_in(const Value& value) {
    std::vector<Expr> tensors;
    collect_tensors(value, tensors);
    return tensors;
}

void collect_tensors(const Value& value, std::vector<Expr>& tensors) {
    if (!value.bulk().has_tensors) return;
    if (const auto* x = value.get<Expr>()) {
        tensors.push_back(*x);
    } else if (const auto* dict = value.get<Dict>()) {
        for (const auto& member : *dict->members) collect_tensors(member.second, tensors);
    } else if (const auto* object = value.get<ObjectPtr>()) {
        collect_tensors((*object)->contents(), tensors);
    } else {
        for (const Value& item : value.to_list()) collect_tensors(item, tensors);
    }
}

}  // namespace eindb
