#pragma once

// Small helpers for the text of headers and URLs.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::server {

/// Without blanks and line ends on either side.
std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones included; none for empty text.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The items of a header's list, trimmed and without the empty ones. A separator in quotes is text.
std::vector<std::string_view> header_items(std::string_view header, char separator = ',');

/// `x` in `form-data; name="x"`.
std::optional<std::string> header_parameter(std::string_view header, std::string_view name);

/// Both ignore the case of ASCII letters.
bool equals_ignoring_case(std::string_view a, std::string_view b);
bool starts_with_ignoring_case(std::string_view text, std::string_view prefix);

}  // namespace eindb::server
