#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/tensor/array.h"
#include "protocol/formats/table/dialect.h"

namespace eindb::table {

/// The first column that an item of a `parameter` means, and one past the last. It is a name, a
/// number, or a range such as "2:" or "0:3". Throws `bad_request`.
std::pair<std::size_t, std::size_t> column_range(const std::string& item, const Dialect& dialect,
                                                 std::string_view parameter);

/// The columns that `columns=` chooses, and how to pick them from a row.
class ColumnChoice {
public:
    /// Without a list, all are chosen. Throws `bad_request`.
    ColumnChoice(const Dialect& dialect, const std::optional<std::string>& list);

    /// Their numbers, in the order that was asked for.
    const std::vector<std::size_t>& columns() const { return columns_; }
    Index width() const { return std::ssize(columns_); }
    bool contains(std::size_t column) const { return column < kept_.size() && kept_[column]; }
    /// How many of them come before this one in the file.
    std::size_t place_in_file(std::size_t column) const;

    /// Takes flat rows of the chosen columns in the file's order, and puts them in the asked one.
    Array arrange(const Array& flat) const;

private:
    std::vector<std::size_t> columns_;
    std::vector<std::size_t> in_file_order_;
    std::vector<bool> kept_;
};

/// What to give `columns=` to choose `columns`, with runs as ranges.
std::string column_list(const std::vector<std::size_t>& columns, const Dialect& dialect);

}  // namespace eindb::table
