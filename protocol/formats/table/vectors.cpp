#include "protocol/formats/table/vectors.h"

#include <algorithm>

#include "core/exec/scratch.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/table/cells.h"
#include "protocol/formats/table/typed_column.h"
#include "protocol/formats/table/vector_names.h"

namespace eindb::table {

ColumnTypes::ColumnTypes(const TableOptions& options, const Dialect& dialect)
    : dialect_(dialect), dtypes_(dialect.width) {
    if (options.date_format) date_format_.emplace(*options.date_format);
    if (!options.dtypes) return;
    for (const std::string& item : split_list(*options.dtypes)) {
        const std::size_t colon = item.rfind(':');
        if (colon == std::string::npos) {
            fail(ErrorCode::bad_request,
                 "dtypes is a list of COLUMN:DTYPE, such as zip:string,price:float32, but has {}",
                 excerpt(item));
        }
        const auto [begin, end] = column_range(item.substr(0, colon), dialect, "dtypes");
        std::fill_n(&dtypes_[begin], end - begin, parse_dtype(item.substr(colon + 1)));
    }
}

std::vector<NamedTensor> ColumnTypes::vectors(const TextTable& table, const ColumnChoice& choice,
                                              TableReport& report, Stager& stager) const {
    const std::vector<std::string> names = vector_names(dialect_, choice, report);
    std::vector<NamedTensor> members;
    bool uses_date_format = false;
    for (const std::size_t column : choice.columns()) {
        const std::string& name = names[members.size()];
        const TypedColumn typed(table, choice.place_in_file(column), column_label(dialect_, column),
                                dialect_, date_format(), dtypes_[column]);
        members.push_back({name, typed.values({table.rows()}, stager.for_member(name))});
        uses_date_format |= typed.has_stated_format();
        if (report.warnings.size() >= TableReport::most_warnings) continue;
        if (const auto doubt = typed.doubt()) report.warnings.push_back(*doubt);
    }
    if (date_format_ && !uses_date_format) {
        fail(ErrorCode::bad_request, "date_format is {}, but no column has dates of that format",
             excerpt(date_format_->pattern()));
    }
    return members;
}

Expr ColumnTypes::matrix(const TextTable& table, const ColumnChoice& choice, DType dtype) const {
    const Shape shape{table.rows() / choice.width(), choice.width()};
    return TypedColumn(table, 0, "", dialect_, date_format(), dtype).values(shape, scratch());
}

}  // namespace eindb::table
