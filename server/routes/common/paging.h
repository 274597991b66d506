#pragma once

#include <algorithm>
#include <cstddef>

#include "core/base/error.h"
#include "server/routes/common/parameters.h"

namespace eindb::server {
namespace parameter {

inline constexpr UrlParameter limit{"limit", Kind::natural,
                                    "The most items on a page; 1000 unless set."};

}  // namespace parameter

inline std::size_t page_limit(const UrlArguments& arguments) {
    constexpr Index usual = 1000;
    constexpr Index most = 100'000;
    const Index limit = arguments.natural(parameter::limit).value_or(usual);
    if (limit == 0) fail(ErrorCode::bad_request, "the parameter 'limit' must be at least 1");
    return std::min(limit, most);
}

}  // namespace eindb::server
