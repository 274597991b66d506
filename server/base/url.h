#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::server {

/// A request's target, still percent-encoded.
struct Target {
    std::string_view path;
    std::string_view query;
    /// The host and port, which only the absolute form has.
    std::string_view authority{};
};

/// Also takes the absolute form that is sent to proxies.
Target split_target(std::string_view target);

/// Throws `bad_request` for a broken escape. Characters that should have been escaped pass as they
/// are, because people type `shape=[2,3]` and `name=größe`.
std::string percent_decode(std::string_view text);

/// Escapes `%`, `,`, control characters and all that is not ASCII, for an item of a header's list.
std::string percent_encode(std::string_view text);

struct QueryItem {
    std::string name;
    /// Empty if there was no `=`.
    std::optional<std::string> value;
};

/// Decodes `a=1&b`, where `+` is a space.
std::vector<QueryItem> parse_query(std::string_view query);

}  // namespace eindb::server
