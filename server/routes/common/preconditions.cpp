#include "server/routes/common/preconditions.h"

#include <algorithm>

#include "server/base/text.h"

namespace eindb::server {
namespace {

/// Another tensor may have had this name at the commit of a version that predates it.
std::optional<std::uint64_t> entity_tag(const TensorInfo& info) {
    return info.predates_name ? std::nullopt : info.commit;
}

/// Whether a list of entity tags, or `*`, covers this tensor. People leave the quotes out.
bool tags_cover(std::string_view tags, const TensorInfo* info) {
    if (info == nullptr) return false;
    const auto covers = [&](std::string_view tag) {
        tag = trim(tag);
        if (tag.starts_with("W/")) tag.remove_prefix(2);
        if (tag.size() > 1 && tag.front() == '"' && tag.back() == '"') {
            tag = tag.substr(1, tag.size() - 2);
        }
        return tag == "*" || (entity_tag(*info) && tag == std::to_string(*info->commit));
    };
    const auto list = split(tags, ',');
    return std::any_of(list.begin(), list.end(), covers);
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

void check_if_match(const Request& request, std::string_view name, const TensorInfo* info) {
    const auto tags = request.header("If-Match");
    if (tags && !tags_cover(*tags, info)) refuse_precondition("If-Match", name, info);
}

bool has_preconditions(const Request& request) {
    return request.header("If-Match") || request.header("If-None-Match");
}

}  // namespace

void check_preconditions(const Request& request, storage::Transaction& transaction,
                         std::string_view name) {
    if (!has_preconditions(request)) return;
    const std::optional<TensorInfo> found = transaction.find_exact(name);
    const TensorInfo* const info = found ? &*found : nullptr;
    check_if_match(request, name, info);
    if (tags_cover(request.header("If-None-Match").value_or(""), info)) {
        refuse_precondition("If-None-Match", name, info);
    }
}

void refuse_preconditions(const Request& request) {
    if (has_preconditions(request)) {
        fail(ErrorCode::bad_request,
             "If-Match and If-None-Match need a route that names one tensor; a program can assert");
    }
}

void set_etag(Request& request, const TensorInfo& info) {
    if (entity_tag(info)) request.set_header("ETag", fmt::format("\"{}\"", *info.commit));
}

bool reply_if_unchanged(Request& request, const TensorInfo& info) {
    check_if_match(request, info.name, &info);
    set_etag(request, info);
    request.set_header("Vary", "Accept");
    if (!tags_cover(request.header("If-None-Match").value_or(""), &info)) return false;
    request.reply_without_body(304);
    return true;
}

}  // namespace eindb::server
