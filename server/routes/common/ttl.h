#pragma once

#include "core/base/error.h"
#include "server/request/url_parameter.h"

namespace eindb::server {
namespace parameter {

inline constexpr UrlParameter ttl{"ttl", UrlParameter::Kind::number,
                                  "Seconds that it lasts without being used; 600 unless set."};

}  // namespace parameter

/// In seconds. Throws `bad_request`.
inline double ttl_of(const UrlArguments& arguments) {
    constexpr double usual_ttl = 600;
    constexpr double longest_ttl = 366 * 24 * 3600;
    const double ttl = arguments.number(parameter::ttl).value_or(usual_ttl);
    if (ttl <= 0 || ttl > longest_ttl) {
        fail(ErrorCode::bad_request, "ttl must be above 0 seconds and at most a year, not {}", ttl);
    }
    return ttl;
}

}  // namespace eindb::server
