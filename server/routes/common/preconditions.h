#pragma once

// Entity tags and conditional requests (RFC 9110, section 13).

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/request/request.h"

namespace eindb::server {

/// Throws `precondition_failed` unless `If-Match` covers `info`, which is null if there is none.
void check_if_match(const Request& request, std::string_view name, const TensorInfo* info);

/// Throws `precondition_failed` unless `If-Match` and `If-None-Match` allow a write to `name`.
void check_preconditions(const Request& request, storage::Transaction& transaction,
                         std::string_view name);

/// The same for a write to several tensors, whose refusal lists the names that are taken.
void check_all_preconditions(const Request& request, storage::Transaction& transaction,
                             std::span<const std::string> names);

/// For writes to no one tensor, where a precondition could only be ignored.
void refuse_preconditions(const Request& request);

std::optional<std::string> etag_of(const TensorInfo& info);
void set_etag(Request& request, const TensorInfo& info);

/// For a read: sets the `ETag`, and returns true if it has answered 304.
bool reply_if_unchanged(Request& request, const TensorInfo& info);

}  // namespace eindb::server
