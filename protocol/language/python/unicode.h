#pragma once

// A program's strings are always valid UTF-8, and are counted and indexed by character.

#include <cstddef>
#include <string_view>
#include <vector>

namespace eindb::language {

/// As `text.find(part)`, which can take minutes where this takes linear time.
std::size_t find_text(std::string_view text, std::string_view part);

std::vector<std::string_view> characters(std::string_view text);

}  // namespace eindb::language
