#pragma once

// The cells of a download.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/formats/text/encoder.h"

namespace eindb::table {

/// Whether the reader will be told the dtype, or has to see it in the cells.
enum class Typing : std::uint8_t { stated, shown };

class CellPrinter {
public:
    /// Strings whose type must be shown are read, as far as the first that is plainly text.
    CellPrinter(const DensePtr& tensor, Typing typing);

    /// Room for any cell, and a separator.
    std::size_t max_length() const;

    char* operator()(char* out, const std::byte* element) const {
        return is_real_ ? (*number_)(out, element) : put_other(out, element);
    }

private:
    char* put_other(char* out, const std::byte* element) const;

    DType dtype_;
    bool is_real_;
    std::optional<PlainNumber> number_;
    bool guards_values_ = false;
};

/// With the end of its line.
std::string header_row(const std::vector<std::string>& names, char separator, Typing typing);

}  // namespace eindb::table
