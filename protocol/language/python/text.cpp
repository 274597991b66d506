#include "protocol/language/python/text.h"

#include "core/base/job.h"
#include "core/base/strings.h"
#include "core/registry/registry.h"
#include "protocol/language/python/numbers.h"

namespace eindb::language {
namespace {

std::string list_text(const List& list, Context& context) {
    std::string text;
    for (const Value& item : *list.items) {
        if (!text.empty()) text += ", ";
        text += quoted_text(item, context);
        context.check_string(text.size());
    }
    if (!list.is_tuple) return "[" + text + "]";
    return "(" + text + (list.items->size() == 1 ? ",)" : ")");
}

std::string dict_text(const Dict& dict, Context& context) {
    std::string text;
    for (std::size_t i = 0; i < dict.members->size(); ++i) {
        text += fmt::format("{}{}: {}", i > 0 ? ", " : "", quoted_text(dict.key(i), context),
                            quoted_text((*dict.members)[i].second, context));
        context.check_string(text.size());
    }
    return "{" + text + "}";
}

}  // namespace

std::string plain_text(const Value& value, Context& context) {
    if (const auto* text = value.get<std::string>()) return *text;
    if (const auto* number = value.get<Scalar>()) return to_string(*number);
    if (const auto* wide = value.get<WideInteger>()) {
        return (wide->value < 0 ? "-" : "") + digits_of(wide->value, 10);
    }
    if (const auto* dtype = value.get<DType>()) return std::string(to_string(*dtype));
    if (const auto* list = value.get<List>()) return list_text(*list, context);
    if (const auto* dict = value.get<Dict>()) return dict_text(*dict, context);
    if (const auto* x = value.get<Expr>()) {
        if (x->rank() == 0) return to_string(value.to_scalar());
        return registry().at("to_string")({.positional = {value}}, context).to_text();
    }
    if (const auto* slice = value.get<Slice>()) {
        const auto bound = [](std::optional<Index> one) {
            return one ? std::to_string(*one) : "None";
        };
        return fmt::format("slice({}, {}, {})", bound(slice->start), bound(slice->stop),
                           bound(slice->step));
    }
    if (value.get<ObjectPtr>() != nullptr) return "<" + value.describe() + ">";
    return value.is_none() ? "None" : "Ellipsis";
}

std::string quoted_text(const Value& value, Context& context) {
    check_job();
    const Value plain = with_python_text(value);
    const auto* text = plain.get<std::string>();
    return text != nullptr ? quoted_string(*text) : plain_text(value, context);
}

}  // namespace eindb::language
