#pragma once

// The reply to a write is made within its commit, so that an idempotency key can keep it.

#include <functional>
#include <optional>

#include "server/request/request.h"

namespace eindb::server {

/// Makes the reply to a write. It may run on another thread while other commits wait, so it only
/// formats, and leaves the request alone.
using Answer = std::function<Reply(const storage::WriteResult&)>;

/// A 204.
Reply no_content(const storage::WriteResult& outcome);

/// Calls `write` with the receipt that it is to leave, if any, and returns the reply.
[[nodiscard]] Reply answer_write(
    Request& request, const Answer& answer,
    const std::function<storage::WriteResult(std::optional<storage::Receipt>)>& write);

/// A receipt that keeps only the route's usual status and the commit; none without a key.
std::optional<storage::Receipt> receipt_without_reply(const Request& request);

/// Has the request's key, if any, keep a failure that a second attempt could not reproduce.
void keep_failure(Request& request, const Error& error);

}  // namespace eindb::server
