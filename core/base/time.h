#pragma once

// A time is an int64 count of its unit, as in NumPy. A datetime counts from 1970-01-01T00:00, in
// the Gregorian calendar, with no time zone and no leap seconds. A count that would not fit is a
// `type_error`.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/dtype.h"

namespace eindb {

/// NaT, which is to times what NaN is to floats.
inline constexpr std::int64_t not_a_time = std::numeric_limits<std::int64_t>::min();

/// A datetime as a calendar and a clock show it.
struct CivilTime {
    std::int64_t year = 1970;
    int month = 1;
    int day = 1;
    int hour = 0;
    int minute = 0;
    int second = 0;
    std::int64_t attosecond = 0;
};

/// Whether the calendar has that day, and the clock that time.
bool is_valid(const CivilTime& time);

/// `count` is not NaT.
CivilTime civil_time(std::int64_t count, TimeUnit unit);

/// Rounds down to the unit. `time` is valid.
std::int64_t time_count(const CivilTime& time, TimeUnit unit);

/// From 1.
int day_of_year(const CivilTime& time);
/// From 0, which is Monday.
int weekday(const CivilTime& time);

/// Whether the text is empty, or "NaT" in any case.
bool spells_not_a_time(std::string_view text);

struct Datetime {
    std::int64_t count = not_a_time;
    TimeUnit unit = TimeUnit::generic;
};

/// Reads ISO 8601, from "2020" to "2020-01-31T12:30:00.5+01:00", in the unit of its last field. A
/// space may stand for the T, and an offset is converted to UTC. "NaT" and "" give NaT in the
/// generic unit. Empty for any other text, and for a time that its own unit cannot count.
std::optional<Datetime> try_parse_datetime(std::string_view text);

/// As `try_parse_datetime`, but throws `type_error`.
Datetime parse_datetime(std::string_view text);

/// The same, rounded down to `unit`.
std::int64_t parse_datetime(std::string_view text, TimeUnit unit);

/// As NumPy's `str`: ISO 8601 for a datetime, "5 days" for a timedelta, or "NaT".
std::string format_time(std::int64_t count, DType dtype);

/// Between two datetimes or two timedeltas, as NumPy's `astype`: it rounds down, keeps NaT, and
/// takes a timedelta's year to be 365.2425 days.
std::int64_t convert_time(std::int64_t count, DType from, DType to);

/// Throws `type_error`, saying that `what` is out of the range of `dtype`.
[[noreturn]] void refuse_time(std::string_view what, DType dtype);

}  // namespace eindb
