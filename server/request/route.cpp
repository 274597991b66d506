#include "server/request/route.h"

#include <algorithm>

#include "protocol/formats/format.h"
#include "protocol/formats/json/data.h"
#include "server/base/text.h"

namespace eindb::server {
namespace {

int http_status(ErrorCode code) {
    switch (code) {
        case ErrorCode::bad_request:
        case ErrorCode::syntax_error:
        case ErrorCode::shape_mismatch:
        case ErrorCode::type_error:
        case ErrorCode::index_error: return 400;
        case ErrorCode::unauthorized: return 401;
        case ErrorCode::forbidden: return 403;
        case ErrorCode::not_found: return 404;
        case ErrorCode::method_not_allowed: return 405;
        case ErrorCode::conflict:
        case ErrorCode::cancelled: return 409;
        case ErrorCode::version_gone: return 410;
        case ErrorCode::precondition_failed: return 412;
        case ErrorCode::too_large: return 413;
        case ErrorCode::non_finite:
        case ErrorCode::division_by_zero:
        case ErrorCode::singular_matrix:
        case ErrorCode::assertion_failed: return 422;
        case ErrorCode::not_implemented: return 501;
        case ErrorCode::busy: return 503;
        case ErrorCode::timeout: return 504;
        case ErrorCode::disk_full: return 507;
        case ErrorCode::corrupt_data:
        case ErrorCode::commit_unknown:
        case ErrorCode::internal: break;
    }
    return 500;
}

/// Takes "/a" off the front of "/a/b" and returns "a".
std::string_view take_segment(std::string_view& path) {
    const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(1 + segment.size());
    return segment;
}

bool takes_ending(const Route& route) {
    return std::any_of(route.parameters.begin(), route.parameters.end(),
                       [](const UrlParameter* parameter) { return parameter->name == "format"; });
}

bool takes_method(const Route& route, std::string_view method) {
    const auto methods = split(route.methods, ' ');
    return std::count(methods.begin(), methods.end(), method == "HEAD" ? "GET" : method) > 0;
}

std::optional<RouteMatch> match_path(const Route& route, std::string_view path) {
    RouteMatch match{.route = &route};
    for (std::string_view pattern = route.path; !pattern.empty();) {
        const std::string_view expected = take_segment(pattern);
        if (expected.ends_with("...}")) {
            match.arguments.push_back(path.substr(path.empty() ? 0 : 1));
            return match;
        }
        if (path.empty()) return std::nullopt;

        const std::string_view segment = take_segment(path);
        if (expected.starts_with('{')) {
            if (segment.empty() && path.empty()) return std::nullopt;
            match.arguments.push_back(segment);
        } else if (segment != expected) {
            const bool may_end_here = pattern.empty() && segment.starts_with(expected);
            if (!may_end_here || !takes_ending(route) || split_ending(segment).stem != expected) {
                return std::nullopt;
            }
            match.ending = segment.substr(expected.size());
        }
    }
    // Only a read forgives a final slash: after one, a script may have lost a variable.
    if (path.empty() || (path == "/" && route.methods == "GET")) return match;
    return std::nullopt;
}

}  // namespace

ErrorReply error_reply(const Error& error) {
    std::string place;
    if (const auto& position = error.position()) {
        place = fmt::format(R"(,"line":{},"column":{})", position->line, position->column);
    }
    return {http_status(error.code()),
            fmt::format("{{\"error\":{{\"code\":\"{}\",\"message\":{}{}}}}}\n",
                        to_string(error.code()), json_string(error.what()), place)};
}

RouteMatch match_route(std::span<const Route> routes, std::string_view method,
                       std::string_view path) {
    RouteMatch nearest;
    if (!path.starts_with('/')) return nearest;
    for (const Route& route : routes) {
        std::optional<RouteMatch> match = match_path(route, path);
        if (!match) continue;
        if (takes_method(route, method)) return std::move(*match);

        nearest.route = &route;
        for (const std::string_view other : split(route.methods, ' ')) {
            nearest.other_methods.append(nearest.other_methods.empty() ? "" : ", ")
                .append(other == "GET" ? "GET, HEAD" : other);
        }
    }
    return nearest;
}

}  // namespace eindb::server
