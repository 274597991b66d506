#include "protocol/formats/table/columns.h"

#include <algorithm>
#include <set>

#include "core/base/parse_number.h"
#include "protocol/formats/table/cells.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

std::optional<std::size_t> column_number(std::string_view text, std::size_t fallback) {
    return text.empty() ? fallback : parse_number<std::size_t>(text);
}

}  // namespace

std::pair<std::size_t, std::size_t> column_range(const std::string& item, const Dialect& dialect,
                                                 std::string_view parameter) {
    const auto& names = dialect.names;
    auto named = std::ranges::find(names, item);
    if (named == names.end()) named = std::ranges::find(names, lower_case(item), lower_case);
    if (named != names.end()) return {named - names.begin(), named - names.begin() + 1};

    const std::size_t colon = item.find(':');
    const auto begin = column_number(item.substr(0, colon), 0);
    const auto end = colon == std::string::npos
                         ? begin.value_or(0) + 1
                         : column_number(item.substr(colon + 1), dialect.width);
    if (item.empty() || !begin || !end || *begin >= *end || *end > dialect.width) {
        std::string listed = names.empty() ? ", and no header" : "";
        for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 20); ++i)
            listed += ", " + excerpt(names[i]);
        fail(ErrorCode::bad_request, "{}= asks for {}, but the table has columns 0 to {}{}",
             parameter, excerpt(item), dialect.width - 1, listed);
    }
    return {*begin, *end};
}

ColumnChoice::ColumnChoice(const Dialect& dialect, const std::optional<std::string>& list)
    : kept_(dialect.width) {
    const auto add = [&](std::pair<std::size_t, std::size_t> range) {
        for (std::size_t column = range.first; column < range.second; ++column) {
            if (kept_[column])
                fail(ErrorCode::bad_request, "columns= names column {} twice", column);
            kept_[column] = true;
            columns_.push_back(column);
        }
    };
    if (list) {
        for (const std::string& item : split_list(*list))
            add(column_range(item, dialect, "columns"));
    } else {
        add({0, dialect.width});
    }
    in_file_order_ = columns_;
    std::ranges::sort(in_file_order_);
}

std::size_t ColumnChoice::place_in_file(std::size_t column) const {
    return std::ranges::lower_bound(in_file_order_, column) - in_file_order_.begin();
}

Array ColumnChoice::arrange(const Array& flat) const {
    if (columns_ == in_file_order_ || flat.size() == 0) return flat;
    const Index rows = flat.size() / width();
    Array arranged = Array::allocate(flat.dtype(), flat.shape());
    for (Index to = 0; to < width(); ++to) {
        const auto from = static_cast<Index>(place_in_file(columns_[to]));
        copy_elements(flat.slice({{from, rows, width()}}), arranged.slice({{to, rows, width()}}));
    }
    return arranged;
}

std::string column_list(const std::vector<std::size_t>& columns, const Dialect& dialect) {
    const std::set<std::string_view> names(dialect.names.begin(), dialect.names.end());
    std::string list;
    for (std::size_t begin = 0, end = 0; begin < columns.size(); begin = end) {
        for (++end; end < columns.size() && columns[end] == columns[end - 1] + 1;) ++end;
        const std::string first = std::to_string(columns[begin]);
        list += (list.empty() ? "" : ",") + first;
        // A number alone would mean the column that has it as its name.
        if (end > begin + 1 || names.contains(first))
            list += fmt::format(":{}", columns[end - 1] + 1);
    }
    return list;
}

}  // namespace eindb::table
