#pragma once

#include "protocol/formats/base/upload.h"
#include "protocol/formats/table/columns.h"
#include "protocol/formats/table/dates.h"
#include "protocol/formats/table/text_table.h"

namespace eindb::table {

/// What `date_format=` and `dtypes=` say, checked before any row is read.
class ColumnTypes {
public:
    /// Throws `bad_request`.
    ColumnTypes(const TableOptions& options, const Dialect& dialect);

    /// One vector for each chosen column, under the header's name for it. `table` has those
    /// columns in the file's order.
    std::vector<NamedTensor> vectors(const TextTable& table, const ColumnChoice& choice,
                                     TableReport& report, Stager& stager) const;

    /// All the cells as one matrix of strings or times. `table` has them in one column.
    Expr matrix(const TextTable& table, const ColumnChoice& choice, DType dtype) const;

private:
    const DateFormat* date_format() const { return date_format_ ? &*date_format_ : nullptr; }

    const Dialect& dialect_;
    std::optional<DateFormat> date_format_;
    std::vector<std::optional<DType>> dtypes_;
};

}  // namespace eindb::table
