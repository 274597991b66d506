#include "storage/transactions/attrs.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "storage/transaction.h"

namespace eindb::storage {
namespace {

constexpr int max_attrs_depth = 64;

nlohmann::json parse_attrs(std::string_view text) {
    const auto limit_depth = [](int depth, auto, auto&) {
        if (depth > max_attrs_depth) {
            fail(ErrorCode::bad_request, "attrs nest more than {} levels deep", max_attrs_depth);
        }
        return true;
    };
    nlohmann::json attrs = nlohmann::json::parse(text, limit_depth, false);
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

}  // namespace eindb::storage
