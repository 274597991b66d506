#include "protocol/formats/table/survey.h"

#include <algorithm>
#include <cmath>

#include "core/base/parse_number.h"
#include "protocol/formats/table/guards.h"
#include "protocol/formats/table/numbers.h"
#include "protocol/formats/table/spelling.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

std::string_view without_sign(std::string_view number) {
    return number.substr(number.starts_with('-') || number.starts_with('+') ? 1 : 0);
}

/// Of a number that is spelled as in C.
ValueKind number_kind(std::string_view plain, double value) {
    const std::string_view digits = without_sign(plain);
    if (!std::ranges::all_of(digits, is_digit)) {
        if (!std::isnan(value)) return ValueKind::real;
        // What is out of range, such as "12E4567", is some code.
        return lower_case(digits) == "nan" ? ValueKind::gap : ValueKind::text;
    }
    if (digits.size() > 1 && digits[0] == '0') return ValueKind::code;
    constexpr std::size_t sure_digits = 15;
    const bool is_kept = std::abs(value) < 0x1p53 ||
                         (std::isfinite(value) && digits.find_last_not_of('0') < sure_digits);
    return is_kept ? ValueKind::integer : ValueKind::long_integer;
}

bool is_int64(std::string_view plain) {
    if (plain.starts_with('+')) plain.remove_prefix(1);
    return parse_number<std::int64_t>(plain).has_value();
}

}  // namespace

ValueKind value_kind(std::string_view cell, const Dialect& dialect) {
    if (has_c_numbers(dialect)) {
        if (const std::optional<double> value = c_number(cell)) return number_kind(cell, *value);
    }
    if (cell.empty() || cell == "NaT" || is_missing(cell, dialect.notation)) return ValueKind::gap;
    if (iso_date(cell)) return ValueKind::date;
    if (const std::optional<std::string> plain = likely_number(cell, dialect)) {
        if (is_missing_number(*plain, dialect.notation)) return ValueKind::gap;
        if (has_digit(*plain) && !has_digit(cell)) return ValueKind::boolean;
        return number_kind(*plain, *c_number(*plain));
    }
    return reads_as_date(cell) ? ValueKind::date : ValueKind::text;
}

Survey::Survey(const Dialect& dialect, const DateFormat* stated)
    : dialect_(dialect), stated_(stated) {
    for (const DateFormat& format : usual_date_formats()) formats_.push_back(&format);
}

void Survey::add(std::string_view cell) {
    longest_ = std::max(longest_, unguarded(cell).size());
    cell = trim_spaces(cell);
    const ValueKind kind = value_kind(cell, dialect_);
    ++counts_[static_cast<std::size_t>(kind)];
    if (kind == ValueKind::gap) {
        has_not_a_time_ |= cell == "NaT";
        return;
    }
    ++values_;
    constexpr std::size_t safe_length = 18;
    if ((kind == ValueKind::integer || kind == ValueKind::long_integer) &&
        cell.size() > safe_length)
        fits_int64_ &= is_int64(*likely_number(cell, dialect_));

    if (stated_ != nullptr && stated_->read(cell)) ++stated_dates_;
    if (kind != ValueKind::date) return formats_.clear();
    if (iso_date(cell)) {
        ++iso_dates_;
    } else {
        std::erase_if(formats_, [&](const DateFormat* format) { return !format->read(cell); });
    }
}

Index Survey::numbers() const {
    return count(ValueKind::integer) + count(ValueKind::long_integer) + count(ValueKind::real);
}

bool Survey::follows_stated_format() const {
    // A date that is not of the stated format must be refused, and not read in another.
    const bool is_dates =
        2 * (stated_dates_ + iso_dates_) > values_ || count(ValueKind::date) == values_;
    return stated_dates_ > 0 && is_dates;
}

}  // namespace eindb::table
