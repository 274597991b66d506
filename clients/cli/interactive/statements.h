#pragma once

// Just enough of the language's syntax to tell what a statement binds, reads and writes. The server
// judges whether it is valid.

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::cli {

using Names = std::set<std::string>;

/// A statement at the top level: a simple one, or an `if`, `for` or `while` with its blocks.
struct ShellStatement {
    std::string text;
    bool is_expression = false;
    /// Whether it might change the database. When in doubt, it might.
    bool may_write = false;
    /// The names whose values it might use.
    Names reads;
    /// The locals that it might bind or change.
    Names changes;
    /// Those that it always binds.
    Names binds;
};

/// `locals` are the names that are certain to be bound when the program starts; an update in place
/// of any other name is a write.
std::vector<ShellStatement> split_statements(std::string_view program, Names locals);

/// Whether the next line belongs to this text: a bracket or string is open, the last line ends in a
/// backslash, or it has a block that no empty line has ended.
bool is_unfinished(std::string_view text);

bool is_name_character(char character);

}  // namespace eindb::cli
