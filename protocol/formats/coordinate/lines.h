#pragma once

// Text with one entry on each line: its coordinates from 1, and then its value.

#include <functional>
#include <optional>

#include "core/tensor/tensor.h"
#include "protocol/formats/base/bytes.h"
#include "protocol/formats/text/scanner.h"

namespace eindb {

struct LineFormat {
    DType dtype = DType::float64;
    /// An extent for each coordinate on a line.
    Shape bounds;
    /// How many numbers follow them: two for a complex value, and none for a pattern of ones.
    std::size_t numbers = 1;
};

/// Reads to the end, passing blank lines and comments, and gives `use` the entries in their order.
void read_entry_lines(TextScanner& text, const LineFormat& format,
                      const std::function<void(const Entries&)>& use);

/// Skips to the next line that is neither blank nor a comment, and shows it.
std::optional<std::string_view> peek_content_line(TextScanner& text);

/// What lies between blanks, up to a comment.
std::vector<std::string_view> words_of(std::string_view line);

/// A dense tensor's lines hold just its values, in row-major order.
StreamPtr entry_lines(const TensorPtr& tensor);

}  // namespace eindb
