#pragma once

// The apostrophe that a download puts before text which would be taken for something else, and
// which an upload removes.

#include <string>
#include <string_view>

namespace eindb::table {

/// Whether a spreadsheet would take the text for a formula.
bool is_formula(std::string_view text);

/// Whether `text`, after any apostrophes, could be read as a formula, a number or a gap.
bool needs_guard(std::string_view text);

/// Whether it starts with an apostrophe that `unguarded` removes: one before such text, or a date.
bool is_guarded(std::string_view text);

inline std::string_view unguarded(std::string_view text) {
    return text.substr(is_guarded(text) ? 1 : 0);
}

}  // namespace eindb::table
