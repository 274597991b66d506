#include "server/routes/common/preconditions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "server/base/text.h"

namespace eindb::server {
namespace {

/// Another tensor may have had this name at the commit of a version that predates it.
std::optional<std::uint64_t> entity_tag(const TensorInfo& info) {
    return info.predates_name ? std::nullopt : info.commit;
}

/// A weak tag says only that the values were alike, which is enough for a cache but not for a
/// write.
enum class Comparison : std::uint8_t { strong, weak };

/// Whether a list of entity tags, or `*`, covers this tensor. People leave the quotes out.
bool tags_cover(std::string_view tags, const TensorInfo* info, Comparison comparison) {
    if (info == nullptr) return false;
    const auto covers = [&](std::string_view tag) {
        if (tag == "*") return true;
        if (comparison == Comparison::weak && tag.starts_with("W/")) tag.remove_prefix(2);
        const auto own = entity_tag(*info);
        return own && (tag == fmt::format("\"{}\"", *own) || tag == std::to_string(*own));
    };
    const auto list = header_items(tags);
    return std::any_of(list.begin(), list.end(), covers);
}

bool is_excluded(const Request& request, const TensorInfo* info) {
    return tags_cover(request.header("If-None-Match").value_or(""), info, Comparison::weak);
}

[[noreturn]] void refuse_precondition(std::string_view header, std::string_view name,
                                      const TensorInfo* info) {
    std::string state = "does not exist";
    if (info != nullptr) {
        state = info->commit ? fmt::format("exists with the ETag \"{}\"", *info->commit)
                             : "has been written in this transaction";
    }
    fail(ErrorCode::precondition_failed, "{} does not hold: the tensor '{}' {}", header, name,
         state);
}

bool has_preconditions(const Request& request) {
    return request.header("If-Match") || request.header("If-None-Match");
}

}  // namespace

void check_if_match(const Request& request, std::string_view name, const TensorInfo* info) {
    const auto tags = request.header("If-Match");
    if (tags && !tags_cover(*tags, info, Comparison::strong))
        refuse_precondition("If-Match", name, info);
}

void check_preconditions(const Request& request, storage::Transaction& transaction,
                         std::string_view name) {
    if (!has_preconditions(request)) return;
    const std::optional<TensorInfo> found = transaction.find_exact(name);
    const TensorInfo* const info = found ? &*found : nullptr;
    check_if_match(request, name, info);
    if (is_excluded(request, info)) {
        refuse_precondition("If-None-Match", name, info);
    }
}

void check_all_preconditions(const Request& request, storage::Transaction& transaction,
                             std::span<const std::string> names) {
    if (!has_preconditions(request)) return;
    std::vector<std::string_view> taken;
    for (const std::string& name : names) {
        const std::optional<TensorInfo> found = transaction.find_exact(name);
        check_if_match(request, name, found ? &*found : nullptr);
        if (found && is_excluded(request, &*found)) taken.push_back(name);
    }
    if (taken.empty()) return;
    if (taken.size() == 1) check_preconditions(request, transaction, taken.front());

    constexpr std::size_t most_listed = 10;
    const auto listed = std::span(taken).first(std::min(taken.size(), most_listed));
    const std::size_t rest = taken.size() - listed.size();
    fail(ErrorCode::precondition_failed, "If-None-Match does not hold: the tensors '{}'{} exist",
         fmt::format("{}", fmt::join(listed, "', '")),
         rest > 0 ? fmt::format(" and {} more", rest) : "");
}

void refuse_preconditions(const Request& request) {
    if (has_preconditions(request)) {
        fail(ErrorCode::bad_request,
             "If-Match and If-None-Match need a route that names one tensor; a program can assert");
    }
}

std::optional<std::string> etag_of(const TensorInfo& info) {
    const auto tag = entity_tag(info);
    return tag ? std::optional(fmt::format("\"{}\"", *tag)) : std::nullopt;
}

void set_etag(Request& request, const TensorInfo& info) {
    if (auto etag = etag_of(info)) request.set_header("ETag", std::move(*etag));
}

bool reply_if_unchanged(Request& request, const TensorInfo& info) {
    set_etag(request, info);
    if (!is_excluded(request, &info)) return false;
    request.reply_without_body(304);
    return true;
}

}  // namespace eindb::server
