#pragma once

// Files that are recognised but not read. Each function throws `bad_request` for one, saying what
// it is and how to convert it.

#include <string_view>

namespace eindb {

/// How many of a file's first bytes `refuse_foreign_file` needs.
inline constexpr std::size_t signature_bytes = 32;

void refuse_foreign_file(std::string_view head);

/// For a zip archive that has a file of this name.
void refuse_foreign_archive(std::string_view file_name);

}  // namespace eindb
