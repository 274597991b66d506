#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/tensor/array.h"
#include "protocol/formats/table/dialect.h"

namespace eindb::table {

/// The columns that `columns=` chooses, and how to pick them from a row.
class ColumnChoice {
public:
    /// Without a list, all are chosen. Throws `bad_request`.
    ColumnChoice(const Dialect& dialect, const std::optional<std::string>& list);

    /// Their numbers, in the order that was asked for.
    const std::vector<std::size_t>& columns() const { return columns_; }
    Index width() const { return std::ssize(columns_); }
    bool contains(std::size_t column) const { return column < kept_.size() && kept_[column]; }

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
