#include <nlohmann/json.hpp>

#include "protocol/language/program.h"
#include "protocol/language/runtime/database.h"

namespace eindb::language {
namespace {

nlohmann::ordered_json parameter_listing(const Parameter& parameter) {
    using Kind = Parameter::Kind;
    nlohmann::ordered_json entry;
    entry["name"] = parameter.names[0];
    entry["aliases"] = std::vector(parameter.names.begin() + 1, parameter.names.end());
    entry["kind"] = parameter.kind == Kind::positional ? "positional"
                    : parameter.kind == Kind::variadic ? "variadic"
                                                       : "keyword";
    entry["default"] = nullptr;
    if (!parameter.default_text.empty()) entry["default"] = parameter.default_text;
    return entry;
}

nlohmann::ordered_json function_listing(const Function& function) {
    nlohmann::ordered_json entry;
    entry["name"] = function.operation.name;
    entry["aliases"] = function.operation.aliases;
    entry["family"] = function.family;
    entry["signature"] = function.signature.to_string();
    entry["description"] = function.operation.summary;
    entry["property"] = function.operation.is_property;
    entry["differentiable"] = function.operation.differentiable;
    entry["parameters"] = nlohmann::ordered_json::array();
    for (const Parameter& parameter : function.signature.parameters()) {
        entry["parameters"].push_back(parameter_listing(parameter));
    }
    return entry;
}

}  // namespace

const std::string& operations_json() {
    static const std::string text = [] {
        nlohmann::ordered_json listing;
        for (const Registry* table : {&registry(), &database_functions()}) {
            for (const Function& function : table->functions()) {
                listing["operations"].push_back(function_listing(function));
            }
        }
        return listing.dump();
    }();
    return text;
}

}  // namespace eindb::language
