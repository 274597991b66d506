#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "core/registry/numpy_names.h"
#include "protocol/language/program.h"
#include "protocol/language/runtime/database.h"
#include "protocol/language/runtime/library.h"

namespace eindb::language {
namespace {

nlohmann::ordered_json parameter_listing(const Parameter& parameter) {
    constexpr std::array kinds{"positional", "variadic", "keyword", "other_keywords"};
    nlohmann::ordered_json entry;
    entry["name"] = parameter.names[0];
    entry["aliases"] = std::vector(parameter.names.begin() + 1, parameter.names.end());
    entry["kind"] = kinds[static_cast<std::size_t>(parameter.kind)];
    entry["default"] = nullptr;
    if (!parameter.default_text.empty()) entry["default"] = parameter.default_text;
    return entry;
}

std::vector<std::string_view> homonyms_of(const Operation& operation) {
    std::vector<std::string_view> names;
    for (const std::string_view name : numpy_homonyms) {
        const std::string_view bare = without_numpy_prefix(name);
        if (bare == operation.name || std::ranges::count(operation.aliases, bare) > 0)
            names.push_back(name);
    }
    return names;
}

nlohmann::ordered_json function_listing(const Function& function) {
    constexpr std::array results{"tensor", "several", "pieces", "other"};
    nlohmann::ordered_json entry;
    entry["name"] = function.operation.name;
    entry["aliases"] = function.operation.aliases;
    entry["homonyms"] = homonyms_of(function.operation);
    entry["family"] = function.family;
    entry["signature"] = function.signature.to_string();
    entry["description"] = function.operation.summary;
    entry["property"] = function.operation.is_property;
    entry["differentiable"] = function.operation.differentiable;
    entry["gives"] = results[static_cast<std::size_t>(function.operation.gives)];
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
        for (const Registry* table : {&operations(), &database_functions()}) {
            for (const Function& function : table->functions()) {
                listing["operations"].push_back(function_listing(function));
            }
        }
        return listing.dump();
    }();
    return text;
}

}  // namespace eindb::language
