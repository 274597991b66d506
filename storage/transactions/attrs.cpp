#include "storage/transactions/attrs.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "storage/transactions/transaction.h"

namespace eindb::storage {
namespace {

constexpr int max_attrs_depth = 64;

/// A callback of the parser could do this, but makes it quadratic in the objects of a list.
void check_attrs_depth(const nlohmann::json& value, int depth) {
    if (depth > max_attrs_depth) {
        fail(ErrorCode::too_large, "attrs nest more than {} levels deep", max_attrs_depth);
    }
    if (!value.is_structured()) return;
    for (const nlohmann::json& part : value) check_attrs_depth(part, depth + 1);
}

nlohmann::json parse_attrs(std::string_view text) {
    nlohmann::json attrs = nlohmann::json::parse(text, nullptr, false);
    check_attrs_depth(attrs, 0);
    if (!attrs.is_object()) fail(ErrorCode::bad_request, "attrs must be a JSON object");
    return attrs;
}

}  // namespace

std::string patched_attrs(std::string_view attrs, std::string_view patch) {
    nlohmann::json merged = parse_attrs(attrs);
    merged.merge_patch(parse_attrs(patch));
    std::string text = merged.dump();
    if (text.size() > max_attrs_bytes) {
        fail(ErrorCode::too_large, "the attrs would take {} bytes, and the limit is {}",
             text.size(), max_attrs_bytes);
    }
    return text;
}

std::string replaced_attrs(std::string_view attrs, std::string_view members) {
    nlohmann::json removal = parse_attrs(members);
    for (nlohmann::json& value : removal) value = nullptr;
    return patched_attrs(patched_attrs(attrs, removal.dump()), members);
}

std::vector<std::string> differing_attrs(std::string_view a, std::string_view b) {
    if (a == b) return {};
    const nlohmann::json ours = parse_attrs(a);
    const nlohmann::json theirs = parse_attrs(b);
    std::vector<std::string> names;
    for (const auto& attr : ours.items()) {
        const auto other = theirs.find(attr.key());
        if (other == theirs.end() || other->dump() != attr.value().dump())
            names.push_back(attr.key());
    }
    for (const auto& attr : theirs.items()) {
        if (!ours.contains(attr.key())) names.push_back(attr.key());
    }
    std::ranges::sort(names);
    return names;
}

std::string copied_attrs(std::string_view attrs, std::string_view source,
                         const std::vector<std::string>& names) {
    if (names.empty()) return std::string(attrs);
    nlohmann::json all = parse_attrs(source);
    nlohmann::json members = nlohmann::json::object();
    for (const std::string& name : names) members[name] = std::move(all[name]);
    return replaced_attrs(attrs, members.dump());
}

}  // namespace eindb::storage
