#pragma once

// Text as a terminal shows it. All of it is UTF-8.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::cli {

std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string_view first_characters(std::string_view text, std::size_t count);

/// Replaces each control character with a space, so that stored text cannot steer the terminal.
std::string printable(std::string_view text);

/// The columns that printable text takes up.
std::size_t display_width(std::string_view text);

/// "512 B", "1.5 MiB".
std::string byte_size(std::uint64_t bytes);

using Table = std::vector<std::vector<std::string>>;

/// Prints the rows to standard output in aligned columns.
void print_table(const Table& rows);

}  // namespace eindb::cli
