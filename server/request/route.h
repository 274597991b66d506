#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "server/request/access.h"
#include "server/request/payload.h"
#include "server/request/url_parameter.h"

namespace eindb::server {

class Request;

namespace parameter {

/// Every route takes it.
inline constexpr UrlParameter timeout{
    "timeout", UrlParameter::Kind::number,
    "Lowers the server's limit on the seconds that the request may compute.", "60"};
/// Every route that reads takes it.
inline constexpr UrlParameter min_commit{"min_commit", UrlParameter::Kind::natural,
                                         "Waits until the server has this commit.", "0"};

}  // namespace parameter

/// The queue in which a request waits for its turn; see `Shared`.
enum class QueueKind : std::uint8_t { none, read, work };

struct ErrorReply {
    int status;
    /// JSON.
    std::string body;
};

/// The status of the error's code, and `{"error": {"code", "message", "line", "column"}}`.
ErrorReply error_reply(const Error& error);

/// One row of the route table, which dispatch, access control, the check of parameters, metrics and
/// `/openapi.json` all read.
struct Route {
    /// With spaces between. GET implies HEAD.
    std::string_view methods;
    /// `{x}` stands for one segment, and a final `{x...}` for all that are left, if any.
    std::string_view path;
    AccessLevel access;
    void (*handle)(Request& request);

    /// Names the route in metrics and in the API's description.
    std::string_view id;
    std::string_view summary;
    UrlParameters parameters{};
    Payload takes = payload::none;
    Payload gives = payload::object;
    /// The statuses of success.
    std::vector<int> statuses{200};
    QueueKind queue = QueueKind::work;
    /// It is asked so often that short, successful replies are left out of the log.
    bool is_routine = false;
    /// For a protocol that spells errors in a way of its own.
    ErrorReply (*describe_error)(const Error& error) = error_reply;
};

using Routes = std::vector<Route>;

struct RouteMatch {
    /// The route for this path and method, or failing that for this path; null if there is none.
    const Route* route = nullptr;
    /// Empty if `route` takes the method; otherwise the methods that the path takes.
    std::string other_methods;
    /// What stood for each `{x}`, still percent-encoded.
    std::vector<std::string_view> arguments;
    /// ".npy" for `/v1/query.npy`: a route that takes `format=` also takes it as an ending.
    std::string_view ending;
};

RouteMatch match_route(std::span<const Route> routes, std::string_view method,
                       std::string_view path);

}  // namespace eindb::server
