#pragma once

#include <optional>
#include <string>
#include <vector>

namespace eindb::table {

/// As a separator, a space stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// The characters and words that have a meaning in one table.
struct Notation {
    char separator = ',';
    std::optional<char> quote = '"';
    std::optional<char> comment = '#';
    /// Whether the request named the character, which leaves no doubt about what it means.
    bool is_quote_stated = false;
    bool is_comment_stated = false;
    /// Spellings of a missing value besides the usual ones.
    std::vector<std::string> missing{};
    /// Those of them that are numbers, such as -999.
    std::vector<double> missing_numbers{};
};

}  // namespace eindb::table
