#include "protocol/formats/binary/descriptions.h"

#include <nlohmann/json.hpp>

#include <map>
#include <utility>

#include "core/base/error.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/json/syntax.h"

namespace eindb {
namespace {

void apply_description(const nlohmann::json& description, NamedTensor& member) {
    if (description.contains("attrs")) {
        nlohmann::json attrs = nlohmann::json::parse(member.attrs.value_or("{}"));
        attrs.update(description.at("attrs"));
        member.attrs = attrs.dump();
    }
    if (description.contains("dims")) {
        auto dims = description.at("dims").get<std::vector<std::string>>();
        if (dims.size() == member.values.rank()) member.dims = std::move(dims);
    }
}

}  // namespace

std::optional<std::string> descriptions_of(const std::vector<NamedTensor>& members,
                                           std::size_t room) {
    std::string text;
    for (const NamedTensor& member : members) {
        nlohmann::json description = nlohmann::json::object();
        nlohmann::json attrs = nlohmann::json::parse(member.attrs.value_or("{}"));
        attrs.erase(metadata_key);
        if (!attrs.empty()) description["attrs"] = std::move(attrs);
        if (member.dims) description["dims"] = *member.dims;
        if (description.empty()) continue;
        text += (text.empty() ? '{' : ',') + json_string(member.name) + ':' + description.dump();
        if (text.size() >= room) return std::nullopt;
    }
    return text.empty() ? text : text + '}';
}

void apply_descriptions(std::string_view text, std::vector<NamedTensor>& members) {
    const std::optional<std::string_view> object = json::whole_document(text);
    if (!object || !object->starts_with('{'))
        fail(ErrorCode::bad_request, "the file's {} is not a JSON object", descriptions_key);
    std::map<std::string_view, NamedTensor*> by_name;
    for (NamedTensor& member : members) by_name[member.name] = &member;
    json::for_each_member(*object, [&](const std::string& name, std::string_view description) {
        const auto member = by_name.find(name);
        if (member == by_name.end()) return;
        try {
            apply_description(nlohmann::json::parse(description), *member->second);
        } catch (const nlohmann::json::exception&) {
            fail(ErrorCode::bad_request,
                 "in the file's {}, {} needs an object for attrs and a list of names for dims",
                 descriptions_key, excerpt(name));
        }
    });
}

}  // namespace eindb
