#include "protocol/formats/table/typed_column.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/strings.h"
#include "protocol/formats/table/guards.h"
#include "protocol/formats/table/numbers.h"
#include "protocol/formats/table/spelling.h"
#include "protocol/formats/text/scanner.h"
#include "protocol/formats/text/text_sink.h"

namespace eindb::table {

TypedColumn::TypedColumn(const TextTable& table, std::size_t column, std::string name,
                         const Dialect& dialect, const DateFormat* stated,
                         std::optional<DType> wanted)
    : table_(table),
      column_(column),
      name_(std::move(name)),
      dialect_(dialect),
      stated_(stated),
      is_inferred_(!wanted),
      survey_(dialect, stated) {
    table.cells().for_each(column, [&](std::string_view cell) { survey_.add(cell); });
    dtype_ = wanted ? *wanted : infer();
    if (is_string(dtype_)) dtype_ = string_dtype(survey_.longest());
    if (!is_datetime(dtype_)) return;
    format_ = choose_date_format();
    if (unit_of(dtype_) == TimeUnit::generic) dtype_ = datetime_dtype(finest_unit());
}

DType TypedColumn::infer() const {
    constexpr DType dates = datetime_dtype(TimeUnit::generic);
    const Index values = survey_.values();
    const bool has_gaps = survey_.count(ValueKind::gap) > 0;
    if (values == 0) return survey_.has_not_a_time() ? dates : DType::float64;
    if (survey_.follows_stated_format() || !survey_.date_formats().empty()) return dates;
    if (survey_.count(ValueKind::boolean) == values)
        return has_gaps ? DType::float64 : DType::boolean;
    if (survey_.numbers() < values) return string_dtype(0);
    if (!has_gaps && survey_.count(ValueKind::real) == 0 && survey_.fits_int64())
        return DType::int64;
    return survey_.count(ValueKind::long_integer) == 0 ? DType::float64 : string_dtype(0);
}

const DateFormat* TypedColumn::choose_date_format() const {
    if (survey_.follows_stated_format() || (stated_ != nullptr && name_.empty())) return stated_;
    const std::vector<const DateFormat*>& formats = survey_.date_formats();
    if (survey_.is_iso()) return nullptr;
    if (formats.empty()) return stated_;
    if (formats.size() > 1) check_one_reading(formats);
    return formats[0];
}

void TypedColumn::check_one_reading(const std::vector<const DateFormat*>& formats) const {
    for_each([&](std::string_view cell) {
        if (is_gap(cell) || iso_date(cell)) return;
        const Datetime first = *formats[0]->read(cell);
        for (const DateFormat* other : formats) {
            const Datetime second = *other->read(cell);
            if (second.count == first.count) continue;
            const DType dtype = datetime_dtype(first.unit);
            std::vector<std::string_view> patterns;
            patterns.reserve(formats.size());
            for (const DateFormat* format : formats) patterns.emplace_back(format->pattern());
            fail(ErrorCode::bad_request,
                 "{} could be {} or {}; say date_format={} (in a URL, % is %25), or {}",
                 excerpt(cell), format_time(first.count, dtype), format_time(second.count, dtype),
                 fmt::to_string(fmt::join(patterns, " or date_format=")), dtype_advice("string"));
        }
    });
}

TimeUnit TypedColumn::finest_unit() const {
    TimeUnit unit = TimeUnit::generic;
    for_each([&](std::string_view cell) { unit = finer_unit(unit, date_of(cell).unit); });
    return unit == TimeUnit::generic ? TimeUnit::second : unit;
}

std::optional<std::string> TypedColumn::doubt() const {
    const Index values = survey_.values();
    if (!is_inferred_ || !is_string(dtype_) || survey_.count(ValueKind::code) > 0)
        return std::nullopt;
    const auto first_of = [&](const auto& is_odd) {
        return first_cell([&](std::string_view cell) {
            const ValueKind kind = value_kind(cell, dialect_);
            return kind != ValueKind::gap && is_odd(kind);
        });
    };
    if (survey_.numbers() == values) {
        return fmt::format(
            "{} has too many digits for float64, and the column does not fit int64, so it was "
            "stored as text; say {} to round it",
            first_of([](ValueKind kind) { return kind == ValueKind::long_integer; }),
            dtype_advice("float64"));
    }
    if (survey_.count(ValueKind::date) == values) {
        return fmt::format(
            "the dates of column {} are not all in one format, so they were stored as text; "
            "date_format= would name the first that differs",
            excerpt(name_));
    }
    const auto because = [](const std::string& cell, std::string_view expected) {
        return fmt::format(
            "{} is not {}, so the column was stored as text; if it marks a missing value, name it "
            "with missing=",
            cell, expected);
    };
    if (2 * survey_.numbers() > values) {
        return because(first_of([](ValueKind kind) {
                           return kind == ValueKind::boolean || kind > ValueKind::real;
                       }),
                       "a number");
    }
    for (const ValueKind usual : {ValueKind::date, ValueKind::boolean}) {
        if (2 * survey_.count(usual) <= values) continue;
        return because(first_of([&](ValueKind kind) { return kind != usual; }),
                       usual == ValueKind::date ? "a date" : "true or false");
    }
    return std::nullopt;
}

Expr TypedColumn::values(const Shape& shape, Stager& stager) const {
    ValueBuffer numbers(is_numeric(dtype_) ? dtype_ : DType::float64, 2);
    const bool is_plain = has_c_numbers(dialect_) && (is_inferred_ || dtype_ == DType::float64);
    const auto put_number = [&](std::byte* element, std::string_view cell) {
        if (cell.empty() || cell == "NaT") {
            add_gap(numbers, dtype_, nullptr);
        } else if (!(is_plain && numbers.parse_respelled(cell, nullptr)) &&
                   !add_number(numbers, dtype_, cell, dialect_)) {
            fail(ErrorCode::type_error, "{} is not a number", excerpt(cell));
        }
        numbers.move_to(element);
    };
    const auto put = [&](std::byte* element, std::string_view text) {
        if (is_string(dtype_)) return put_string(element, dtype_, string_of(text));
        const std::string_view cell = trim_spaces(text);
        if (is_numeric(dtype_)) return put_number(element, cell);
        const std::int64_t count = is_datetime(dtype_) ? exact_count(date_of(cell), dtype_)
                                                       : parse_duration(is_gap(cell) ? "" : cell);
        std::memcpy(element, &count, sizeof count);
    };
    Index row = 0;
    return table_.cells().convert(column_, dtype_, shape, stager,
                                  [&](std::byte* element, std::string_view text) {
                                      at_row(row++, [&] { put(element, text); });
                                  });
}

bool TypedColumn::is_gap(std::string_view cell) const {
    const bool could_be = !has_digit(cell) || !dialect_.notation.missing.empty();
    return could_be && value_kind(cell, dialect_) == ValueKind::gap;
}

Datetime TypedColumn::date_of(std::string_view cell) const {
    if (is_gap(cell)) return {};
    std::optional<Datetime> time = format_ != nullptr ? format_->read(cell) : std::nullopt;
    if (!time) time = try_parse_datetime(cell);
    // Spreadsheets count days in five digits.
    if (time && (time->unit != TimeUnit::year || (!is_inferred_ && cell.size() <= 4))) return *time;
    if (format_ != nullptr) {
        fail(ErrorCode::type_error, "{} is not a date of the format {}", excerpt(cell),
             format_->pattern());
    }
    fail(ErrorCode::type_error,
         "{} is not a date in ISO 8601, and the cells have no other usual format in common; name "
         "it with date_format=",
         excerpt(cell));
}

std::string_view TypedColumn::string_of(std::string_view cell) const {
    return std::ranges::count(dialect_.notation.missing, cell) > 0 ? "" : unguarded(cell);
}

void TypedColumn::for_each(const std::function<void(std::string_view)>& visit) const {
    Index row = 0;
    table_.cells().for_each(
        column_, [&](std::string_view cell) { at_row(row++, [&] { visit(trim_spaces(cell)); }); });
}

std::string TypedColumn::first_cell(const std::function<bool(std::string_view)>& is_odd) const {
    std::string found;
    Index row = 0;
    for_each([&](std::string_view cell) {
        if (found.empty() && is_odd(cell)) found = place_of(row) + ": " + excerpt(cell);
        ++row;
    });
    return found;
}

std::string TypedColumn::place_of(Index row) const {
    return fmt::format("line {}{}", table_.line_of(row),
                       name_.empty() ? "" : ", column " + excerpt(name_));
}

std::string TypedColumn::dtype_advice(std::string_view dtype) const {
    if (name_.empty()) return fmt::format("dtype={}", dtype);
    const char* quote = name_.find(',') == std::string::npos ? "" : "\"";
    return fmt::format("dtypes={0}{1:.100}:{2}{0}", quote, name_, dtype);
}

}  // namespace eindb::table
