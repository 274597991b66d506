#include "protocol/formats/table/dialect.h"

#include <algorithm>
#include <map>
#include <span>

#include "protocol/formats/format.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {
namespace {

char stated_separator(std::string_view name) {
    if (name == "comma") return ',';
    if (name == "semicolon") return ';';
    if (name == "tab" || name == "\\t") return '\t';
    if (name == "space") return blanks;
    if (name.size() != 1 || name.find_first_of("0123456789.+-eE\"\r\n") == 0) {
        fail(
            ErrorCode::bad_request,
            "separator must be comma, semicolon, tab, space or one mark that no number has, not {}",
            excerpt(name));
    }
    return name[0];
}

char stated_decimal(std::string_view name) {
    if (name == "." || name == "point") return '.';
    if (name == "," || name == "comma") return ',';
    fail(ErrorCode::bad_request, "decimal must be point or comma, not {}", excerpt(name));
}

/// Consumes the lines that `skip=` names, and the "sep=;" that Excel reads; gives what that says.
std::optional<char> skip_lines(Scanner& text, Index count) {
    if (count < 0) fail(ErrorCode::bad_request, "skip must not be negative, but is {}", count);
    std::optional<char> separator;
    for (Index skipped = 0; const auto line = text.peek_line(); ++skipped) {
        const bool names_separator = line->size() == 5 && lower_case(line->substr(0, 4)) == "sep=";
        if (names_separator) separator = stated_separator(line->substr(4));
        if (skipped >= count && !names_separator) break;
        text.skip_line(*line);
    }
    return separator;
}

/// Enough whole lines to judge by: many if they are short, and a few if they are long.
std::string_view peek_sample(Scanner& text) {
    return text.peek_records(text_head_bytes, [](std::string_view some) {
        const Index wanted = some.size() < (1U << 20U) ? 32 : some.size() < (16U << 20U) ? 6 : 1;
        return std::ranges::count_if(some, is_line_end) >= wanted ? whole_lines(some) : 0;
    });
}

/// The most usual number of cells among the rows with values; of equals, the last to come.
std::size_t usual_width(std::span<const Record> records) {
    const bool any_values = std::ranges::any_of(records, &Record::has_values);
    std::map<std::size_t, Index> votes;
    std::size_t usual = 0;
    for (const Record& record : records) {
        if (any_values && !record.has_values()) continue;
        const Index count = ++votes[record.cells.size()];
        if (count >= votes[usual]) usual = record.cells.size();
    }
    return usual;
}

std::vector<bool> text_columns(std::span<const Record> records, std::size_t width) {
    std::vector<Index> lead(width);
    for (const Record& record : records) {
        if (!record.has_values() || record.cells.size() != width) continue;
        for (std::size_t column = 0; column < width; ++column) {
            const CellKind kind = record.kinds[column];
            lead[column] += kind == CellKind::text ? 1 : kind == CellKind::number ? -1 : 0;
        }
    }
    std::vector<bool> is_text(width);
    for (std::size_t column = 0; column < width; ++column) is_text[column] = lead[column] > 0;
    return is_text;
}

/// Finds where the data starts among the first records, and which of those above it is the header.
class TopOfTable {
public:
    TopOfTable(std::span<const Record> records, const Dialect& dialect,
               std::optional<bool> has_header)
        : records_(records), dialect_(dialect) {
        if (has_header) {
            while (start_ < records.size() && !is_wide(records[start_])) ++start_;
            if (*has_header && start_ < records.size()) header_ = &records[start_++];
            return;
        }
        while (start_ < records.size() && !is_data(records[start_])) ++start_;
        if (start_ == records.size()) {
            take_first_as_header();
        } else {
            look_above_data();
        }
    }

    const Record* header() const { return header_; }
    /// The first record of the data; past the last, if there is none.
    std::size_t start() const { return start_; }

private:
    static bool is_empty(const Record& record) {
        return record.count(CellKind::empty) == record.cells.size();
    }
    static std::size_t filled(const Record& record) {
        return record.cells.size() - record.count(CellKind::empty);
    }

    /// Whether the record has a cell for each column, or all but one, and is more than a title.
    bool is_wide(const Record& record) const {
        const std::size_t cells = record.cells.size();
        const bool is_title = cells > 1 && filled(record) == 1 &&
                              record.kinds[0] == CellKind::text &&
                              (cells > 2 || !is_always_empty(1));
        const bool fits = cells == dialect_.width || (cells > 1 && cells + 1 == dialect_.width) ||
                          (cells == dialect_.width + 1 && record.kinds.back() == CellKind::empty);
        return fits && !is_title && !is_empty(record);
    }

    bool is_always_empty(std::size_t column) const {
        return std::ranges::all_of(records_, [&](const Record& record) {
            return column >= record.kinds.size() || record.kinds[column] == CellKind::empty;
        });
    }

    bool is_data(const Record& record) const {
        if (!record.has_values()) return false;
        if (record.count(CellKind::text) == 0) return true;
        if (record.cells.size() != dialect_.width) return false;
        for (std::size_t column = 0; column < dialect_.width; ++column) {
            if (record.kinds[column] == CellKind::text && !dialect_.is_text[column]) return false;
        }
        return true;
    }

    /// No row is data: the table is a header alone, or will be refused for its text.
    void take_first_as_header() {
        start_ = 0;
        if (std::ranges::any_of(records_, &Record::has_values)) return;
        while (start_ < records_.size() && !is_wide(records_[start_])) ++start_;
        if (start_ < records_.size()) {
            header_ = &records_[start_++];
        } else {
            start_ = 0;
        }
    }

    /// Whether a record with both text and values is likelier a faulty row of data than a title.
    bool is_faulty_row(std::size_t i) const {
        const Record& record = records_[i];
        if (!record.has_values()) return false;
        if (dialect_.separator == blanks) return record.kinds[0] != CellKind::text;
        return record.cells.size() == dialect_.width ||
               (follows_closely(i) && is_wide(records_[i - 1]) && !records_[i - 1].has_values());
    }

    void look_above_data() {
        const std::size_t first_clean = start_;
        while (start_ > 0 && is_faulty_row(start_ - 1)) --start_;
        const bool has_mixed_rows = start_ < first_clean;

        std::size_t top = start_;
        while (top > 0 && is_empty(records_[top - 1])) --top;
        // Rows of group names or units may stand beside the names; those fill the most cells.
        for (std::size_t i = top; i > 0 && is_wide(records_[i - 1]) && is_names(records_[i - 1]);
             --i) {
            if (header_ == nullptr || filled(records_[i - 1]) >= filled(*header_))
                header_ = &records_[i - 1];
            if (dialect_.width == 1 || dialect_.separator == blanks || !follows_closely(i - 1))
                break;
        }
        if (header_ == nullptr && has_mixed_rows)
            refuse(records_[start_], "has both text and numbers");
        if (header_ != nullptr || top == 0) start_ = top;
        if (header_ == nullptr && start_ == first_clean) look_for_numbered_columns();
        if (header_ == nullptr && start_ > 0) check_decimal_column();
    }

    /// Whether there is a record on the line above this one.
    bool follows_closely(std::size_t i) const {
        return i > 0 && end_of(records_[i - 1].text) == records_[i].text.data();
    }

    static bool is_names(const Record& record) {
        return record.count(CellKind::text) >= record.count(CellKind::number);
    }

    /// pandas numbers the columns of a frame that has no names for them.
    void look_for_numbered_columns() {
        const Record& first = records_[start_];
        const std::size_t skipped = first.kinds[0] == CellKind::empty ? 1 : 0;
        const auto rest = records_.subspan(start_ + 1);
        if (first.cells.size() < 2 || rest.empty()) return;
        for (std::size_t i = skipped; i < first.cells.size(); ++i) {
            if (first.cells[i].text != std::to_string(i - skipped)) return;
        }
        if (skipped == 1 && rest[0].cells[0].text == "0") {
            header_ = &records_[start_++];
            return;
        }
        const auto is_whole = [](const Cell& cell) {
            return !cell.text.empty() &&
                   cell.text.find_first_not_of("-0123456789") == std::string_view::npos;
        };
        if (std::ranges::none_of(rest, [&](const Record& row) {
                return std::ranges::any_of(row.cells, is_whole);
            })) {
            refuse(first, "counts from 0, unlike the rows below it");
        }
    }

    /// Under a single name, "1,5" is as likely one number as two.
    void check_decimal_column() const {
        const Record& above = records_[start_ - 1];
        const auto rows = records_.subspan(start_);

        if (dialect_.separator != ',' || dialect_.width != 2 || above.cells.size() != 1 ||
            !follows_closely(start_))
            return;
        if (std::ranges::all_of(rows, [](const Record& row) {
                return plain_number({row.text.data(), row.cells.back().next}, ',').has_value();
            })) {
            misread(rows[0].text.data(), ErrorCode::bad_request,
                    "this could be two columns or one with decimal commas; say skip= to pass the "
                    "title, or separator=semicolon");
        }
    }

    [[noreturn]] static void refuse(const Record& record, std::string_view why) {
        std::string_view text = record.text;
        misread(
            text.data(), ErrorCode::bad_request,
            "the first row, {}, {}; say header=true if it names the columns, header=false if it "
            "is data, or skip= to pass it",
            excerpt(take_line(text)), why);
    }

    std::span<const Record> records_;
    const Dialect& dialect_;
    const Record* header_ = nullptr;
    std::size_t start_ = 0;
};

/// NumPy's savetxt puts the header in a remark, on the line above the data.
std::vector<Cell> header_in_remark(std::string_view above, const Dialect& dialect) {
    while (!above.empty() && is_line_end(above.back())) above.remove_suffix(1);
    std::string_view line = above.substr(whole_lines(above));
    if (!line.starts_with('#') || dialect.separator == blanks || dialect.width < 2) return {};
    line.remove_prefix(1);
    std::vector<Cell> cells = take_record(line, dialect.separator);
    const bool is_padded_remark = cells.size() > 1 && cells[1].text.empty();
    return cells.size() == dialect.width && !is_padded_remark ? cells : std::vector<Cell>();
}

/// Settles the width, less the columns that only trailing separators make, and fits the names to
/// it.
void settle_columns(Dialect& dialect, std::span<const Record> rows, const ReadOptions& options) {
    std::vector<std::string>& names = dialect.names;
    const auto is_unused = [&](std::size_t column) {
        return (column >= names.size() || names[column].empty()) &&
               std::ranges::all_of(rows, [&](const Record& row) {
                   return column >= row.kinds.size() || row.kinds[column] == CellKind::empty;
               });
    };
    const Index stated = options.shape && options.shape->size() == 2 ? (*options.shape)[1] : 1;
    while (dialect.width > static_cast<std::size_t>(std::max<Index>(stated, 1)) &&
           is_unused(dialect.width - 1)) {
        --dialect.width;
    }
    if (names.empty()) return;
    // R gives no name to its first column, the row names.
    if (names.size() < dialect.width) names.insert(names.begin(), "");
    names.resize(dialect.width);
}

std::optional<char> detect_decimal(std::span<const Record> rows, char separator) {
    bool has_points = false;
    bool has_commas = false;
    for (const Record& row : rows) {
        for (const Cell& cell : row.cells) {
            const auto with_point = plain_number(cell.text, '.');
            const auto with_comma = plain_number(cell.text, ',');
            if (with_point == with_comma) continue;
            has_points |= !with_comma;
            has_commas |=
                !with_point ||
                (separator == ';' && cell.text.find(',') != std::string_view::npos && with_comma);
        }
    }
    if (has_points == has_commas) return std::nullopt;
    return has_points ? '.' : ',';
}

}  // namespace

Dialect read_dialect(Scanner& text, std::string_view separators, const ReadOptions& options) {
    const TableOptions& table = options.table;
    const std::optional<char> announced = skip_lines(text, table.skip);
    const std::string_view sample = peek_sample(text);

    Dialect dialect;
    if (table.decimal) dialect.decimal = stated_decimal(*table.decimal);
    std::string candidates(separators);
    if (dialect.decimal == ',') std::erase(candidates, ',');
    dialect.separator = table.separator ? stated_separator(*table.separator)
                        : announced     ? *announced
                                        : detect_separator(sample, candidates);

    const std::vector<Record> records = sample_records(sample, dialect.separator);
    if (records.empty()) misread(sample.data(), ErrorCode::bad_request, "the table has no rows");
    dialect.width = usual_width(records);
    dialect.is_text = text_columns(records, dialect.width);

    const TopOfTable top(records, dialect, table.header);
    const auto rows = std::span(records).subspan(top.start());
    const char* data = rows.empty() ? end_of(records.back().text) : rows[0].text.data();
    const std::vector<Cell> header = top.header() != nullptr ? top.header()->cells
                                     : table.header == false
                                         ? std::vector<Cell>()
                                         : header_in_remark({sample.data(), data}, dialect);
    for (const Cell& cell : header) dialect.names.push_back(unguarded_name(cell_name(cell)));
    settle_columns(dialect, rows, options);
    if (!dialect.decimal) dialect.decimal = detect_decimal(rows, dialect.separator);
    text.skip_to(data);
    return dialect;
}

std::optional<char> recognize_table(std::string_view head, std::string_view separators) {
    if (head.find('\0') != std::string_view::npos) return std::nullopt;
    const char separator = detect_separator(head, separators);
    const std::vector<Record> records = sample_records(head, separator);
    const bool goes_on = records.size() > 1 || (!records.empty() && head.size() == text_head_bytes);
    const bool has_columns = goes_on && records.back().cells.size() > 1;
    if (!has_columns && !std::ranges::any_of(records, &Record::has_values)) return std::nullopt;
    return separator;
}

}  // namespace eindb::table
