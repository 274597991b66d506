#include "core/base/time.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>

#include "core/base/error.h"

namespace eindb {
namespace {

using Wide = __int128;

constexpr std::int64_t attoseconds_in_second = 1'000'000'000'000'000'000;
constexpr std::int64_t seconds_in_day = 86'400;
/// The calendar repeats after 400 years, which brings any year within the range of <chrono>.
constexpr int years_in_era = 400;
constexpr int days_in_era = 146'097;

struct UnitFacts {
    std::string_view plural;
    /// A unit lasts `seconds / per_second`; for a year and a month that is the mean.
    std::int64_t seconds;
    std::int64_t per_second;
};

constexpr std::array<UnitFacts, 14> unit_facts{{
    {"years", 31'556'952, 1},
    {"months", 2'629'746, 1},
    {"weeks", 7 * seconds_in_day, 1},
    {"days", seconds_in_day, 1},
    {"hours", 3600, 1},
    {"minutes", 60, 1},
    {"seconds", 1, 1},
    {"milliseconds", 1, 1'000},
    {"microseconds", 1, 1'000'000},
    {"nanoseconds", 1, 1'000'000'000},
    {"picoseconds", 1, 1'000'000'000'000},
    {"femtoseconds", 1, 1'000'000'000'000'000},
    {"attoseconds", 1, attoseconds_in_second},
    {"generic time units", 1, 1},
}};

const UnitFacts& facts_of(TimeUnit unit) { return unit_facts[static_cast<std::size_t>(unit)]; }

Wide divide_down(Wide a, Wide b) { return a / b - (a % b < 0 ? 1 : 0); }

std::optional<std::int64_t> as_count(Wide value) {
    if (value <= not_a_time || value > std::numeric_limits<std::int64_t>::max()) return {};
    return static_cast<std::int64_t>(value);
}

/// A time in no particular unit.
struct Instant {
    Wide seconds = 0;
    std::int64_t attoseconds = 0;
};

Instant instant_of(std::int64_t count, TimeUnit unit) {
    const UnitFacts& facts = facts_of(unit);
    const Wide whole = divide_down(count, facts.per_second);
    const auto rest = static_cast<std::int64_t>(count - whole * facts.per_second);
    return {whole * facts.seconds, rest * (attoseconds_in_second / facts.per_second)};
}

std::optional<std::int64_t> count_of(const Instant& instant, TimeUnit unit) {
    const UnitFacts& facts = facts_of(unit);
    const std::optional<std::int64_t> whole = as_count(divide_down(instant.seconds, facts.seconds));
    if (!whole) return std::nullopt;
    return as_count(Wide{*whole} * facts.per_second +
                    instant.attoseconds / (attoseconds_in_second / facts.per_second));
}

/// The same day of a year from 0 to 399.
std::chrono::year_month_day day_in_era(const CivilTime& time) {
    const auto year = static_cast<int>((time.year % years_in_era + years_in_era) % years_in_era);
    return std::chrono::year(year) / time.month / time.day;
}

Instant instant_of(const CivilTime& time) {
    const Wide days = divide_down(time.year, years_in_era) * days_in_era +
                      std::chrono::sys_days(day_in_era(time)).time_since_epoch().count();
    return {((days * 24 + time.hour) * 60 + time.minute) * 60 + time.second, time.attosecond};
}

CivilTime civil_of(const Instant& instant) {
    const Wide days = divide_down(instant.seconds, seconds_in_day);
    const Wide eras = divide_down(days, days_in_era);
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(static_cast<int>(days - eras * days_in_era)))};
    const auto second = static_cast<int>(instant.seconds - days * seconds_in_day);
    return {.year = static_cast<std::int64_t>(eras * years_in_era + static_cast<int>(date.year())),
            .month = static_cast<int>(static_cast<unsigned>(date.month())),
            .day = static_cast<int>(static_cast<unsigned>(date.day())),
            .hour = second / 3600,
            .minute = second / 60 % 60,
            .second = second % 60,
            .attosecond = instant.attoseconds};
}

std::optional<std::int64_t> count_of(const CivilTime& time, TimeUnit unit) {
    if (unit == TimeUnit::generic) return std::nullopt;
    if (unit > TimeUnit::month) return count_of(instant_of(time), unit);
    const Wide years = Wide{time.year} - 1970;
    return as_count(unit == TimeUnit::year ? years : years * 12 + time.month - 1);
}

std::string format_civil(const CivilTime& time, TimeUnit unit) {
    using enum TimeUnit;
    std::string text = fmt::format("{:04}", time.year);
    if (unit >= month) text += fmt::format("-{:02}", time.month);
    if (unit >= week) text += fmt::format("-{:02}", time.day);
    if (unit >= hour) text += fmt::format("T{:02}", time.hour);
    if (unit >= minute) text += fmt::format(":{:02}", time.minute);
    if (unit >= second) text += fmt::format(":{:02}", time.second);
    if (unit > second) {
        const int digits = 3 * (static_cast<int>(unit) - static_cast<int>(second));
        text += fmt::format(".{:018}", time.attosecond).substr(0, 1 + digits);
    }
    return text;
}

/// Reads the fields of ISO 8601 text from the left.
class IsoReader {
public:
    explicit IsoReader(std::string_view text) : rest_(text) {}

    /// False unless all of the text is a valid time.
    bool read() {
        using enum TimeUnit;
        if (!read_year()) return false;
        if (field("-", month, time.month) && field("-", day, time.day) &&
            field("T ", hour, time.hour)) {
            if (field(":", minute, time.minute) && field(":", second, time.second)) read_fraction();
            read_offset();
        }
        if (!rest_.empty() || !is_valid(time)) return false;
        if (offset_minutes_ != 0) {
            Instant instant = instant_of(time);
            instant.seconds -= Wide{offset_minutes_} * 60;
            time = civil_of(instant);
        }
        return true;
    }

    CivilTime time;
    TimeUnit unit = TimeUnit::year;

private:
    std::size_t digits_from(std::size_t start) const {
        return std::min(rest_.find_first_not_of("0123456789", start), rest_.size()) - start;
    }

    bool starts_with_any(std::string_view marks) const { return rest_.find_first_of(marks) == 0; }

    std::int64_t take(std::size_t skipped, std::size_t digits) {
        std::int64_t value = 0;
        for (const char digit : rest_.substr(skipped, digits)) value = value * 10 + (digit - '0');
        rest_.remove_prefix(skipped + digits);
        return value;
    }

    bool read_year() {
        const bool is_negative = starts_with_any("-");
        const std::size_t sign = starts_with_any("+-") ? 1 : 0;
        const std::size_t digits = digits_from(sign);
        // Neither "01-02-03" nor "20200131" is meant to start with a year of that many digits.
        const std::size_t most = digits == rest_.size() ? 5 : 18;
        if (sign + digits < 4 || digits > most) return false;
        time.year = take(sign, digits) * (is_negative ? -1 : 1);
        return true;
    }

    bool field(std::string_view marks, TimeUnit its_unit, int& value) {
        if (!starts_with_any(marks) || digits_from(1) != 2) return false;
        value = static_cast<int>(take(1, 2));
        unit = its_unit;
        return true;
    }

    void read_fraction() {
        const std::size_t digits = starts_with_any(".") ? digits_from(1) : 0;
        if (digits == 0 || digits > 18) return;
        time.attosecond = take(1, digits);
        for (std::size_t i = digits; i < 18; ++i) time.attosecond *= 10;
        unit = static_cast<TimeUnit>(static_cast<std::size_t>(TimeUnit::second) + (digits + 2) / 3);
    }

    void read_offset() {
        if (rest_ == "Z") rest_ = {};
        const std::size_t digits = starts_with_any("+-") ? digits_from(1) : 0;
        if (digits != 2 && digits != 4) return;
        const std::string_view whole = rest_;
        const std::int64_t hours = take(1, 2);
        std::int64_t minutes = digits == 4 ? take(0, 2) : 0;
        if (digits == 2 && starts_with_any(":") && digits_from(1) == 2) minutes = take(1, 2);
        if (hours > 23 || minutes > 59) rest_ = whole;
        if (minutes != 0) unit = std::max(unit, TimeUnit::minute);
        offset_minutes_ = (hours * 60 + minutes) * (whole.front() == '-' ? -1 : 1);
    }

    std::string_view rest_;
    std::int64_t offset_minutes_ = 0;
};

IsoReader read_iso(std::string_view text) {
    IsoReader reader(text);
    if (!reader.read()) {
        fail(ErrorCode::type_error,
             "\"{:.100}\" is not a date in ISO 8601, such as 2020-01-31 or 2020-01-31T12:30:00",
             text);
    }
    return reader;
}

}  // namespace

bool is_valid(const CivilTime& time) {
    const auto within = [](int value, int low, int high) { return value >= low && value <= high; };
    return within(time.month, 1, 12) && within(time.day, 1, 31) && day_in_era(time).ok() &&
           within(time.hour, 0, 23) && within(time.minute, 0, 59) && within(time.second, 0, 59);
}

CivilTime civil_time(std::int64_t count, TimeUnit unit) {
    if (unit > TimeUnit::month) return civil_of(instant_of(count, unit));
    const Wide months = unit == TimeUnit::year ? Wide{count} * 12 : count;
    const Wide years = divide_down(months, 12);
    const std::optional<std::int64_t> year = as_count(years + 1970);
    if (!year) fail(ErrorCode::type_error, "the year {} after 1970 passes 64 bits", count);
    return {.year = *year, .month = static_cast<int>(months - years * 12) + 1};
}

std::int64_t time_count(const CivilTime& time, TimeUnit unit) {
    if (const std::optional<std::int64_t> count = count_of(time, unit)) return *count;
    refuse_time(format_civil(time, TimeUnit::second), datetime_dtype(unit));
}

int day_of_year(const CivilTime& time) {
    using std::chrono::sys_days;
    const std::chrono::year_month_day date = day_in_era(time);
    return static_cast<int>((sys_days(date) - sys_days(date.year() / 1 / 1)).count()) + 1;
}

int weekday(const CivilTime& time) {
    const std::chrono::weekday day{std::chrono::sys_days(day_in_era(time))};
    return static_cast<int>(day.iso_encoding()) - 1;
}

bool spells_not_a_time(std::string_view text) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return text.empty() || std::ranges::equal(text, std::string_view("nat"), {}, lower);
}

std::optional<Datetime> try_parse_datetime(std::string_view text) {
    if (spells_not_a_time(text)) return Datetime{};
    IsoReader reader(text);
    const auto count = reader.read() ? count_of(reader.time, reader.unit) : std::nullopt;
    return count ? std::optional(Datetime{*count, reader.unit}) : std::nullopt;
}

Datetime parse_datetime(std::string_view text) {
    if (spells_not_a_time(text)) return {};
    const IsoReader reader = read_iso(text);
    return {time_count(reader.time, reader.unit), reader.unit};
}

std::int64_t parse_datetime(std::string_view text, TimeUnit unit) {
    return spells_not_a_time(text) ? not_a_time : time_count(read_iso(text).time, unit);
}

std::string format_time(std::int64_t count, DType dtype) {
    const TimeUnit unit = unit_of(dtype);
    if (count == not_a_time) return "NaT";
    if (is_timedelta(dtype) || unit == TimeUnit::generic) {
        return fmt::format("{} {}", count, facts_of(unit).plural);
    }
    return format_civil(civil_time(count, unit), unit);
}

std::int64_t convert_time(std::int64_t count, DType from, DType to) {
    if (is_datetime(from) != is_datetime(to)) {
        fail(ErrorCode::type_error, "{} does not convert to {}", to_string(from), to_string(to));
    }
    if (count == not_a_time || from == to || unit_of(from) == TimeUnit::generic) return count;
    std::optional<std::int64_t> result;
    if (is_datetime(from) && std::min(unit_of(from), unit_of(to)) <= TimeUnit::month) {
        result = count_of(civil_time(count, unit_of(from)), unit_of(to));
    } else if (unit_of(to) != TimeUnit::generic) {
        result = count_of(instant_of(count, unit_of(from)), unit_of(to));
    }
    if (!result) refuse_time(format_time(count, from), to);
    return *result;
}

void refuse_time(std::string_view what, DType dtype) {
    if (unit_of(dtype) == TimeUnit::generic) {
        fail(ErrorCode::type_error, "{} needs a dtype with a unit, such as {}[s]", what,
             to_string(dtype));
    }
    fail(ErrorCode::type_error, "{} is out of the range of {}; use a coarser unit", what,
         to_string(dtype));
}

}  // namespace eindb
