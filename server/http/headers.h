#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "server/http/exchange.h"

namespace eindb::http {

/// The header fields of one request. Trailers are not among them.
class Headers {
public:
    /// Joins a repeated field into one list. Throws `bad_request` if it can have only one value.
    void add(std::string_view name, std::string_view value);

    /// Applies RFC 9112's rules for `Host` and `Transfer-Encoding`, once all fields are added.
    /// Throws `bad_request` or `not_implemented`.
    void finish(std::string_view target, bool is_http_1_0);

    /// By name, in any case.
    std::optional<std::string_view> find(std::string_view name) const;

private:
    struct LessIgnoringCase {
        using is_transparent = void;
        bool operator()(std::string_view a, std::string_view b) const;
    };

    void check_transfer_coding(bool is_http_1_0) const;

    std::map<std::string, std::string, LessIgnoringCase> fields_;
};

/// A response's status line, its `Date` and its own fields, without those that frame the body.
std::string head_lines(const ResponseHead& head, std::string_view reason);

}  // namespace eindb::http
