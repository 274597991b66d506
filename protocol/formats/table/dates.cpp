#include "protocol/formats/table/dates.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>
#include <vector>

#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

/// The letters that follow a percent sign.
std::string directives_of(std::string_view pattern) {
    std::string letters;
    for (auto at = pattern.find('%'); at != std::string_view::npos;
         at = pattern.find('%', at + 1)) {
        at += pattern.substr(at).starts_with("%-") ? 2 : 1;
        letters += at < pattern.size() ? pattern[at] : ' ';
    }
    return letters;
}

bool has_directive(std::string_view pattern, std::string_view letters) {
    return directives_of(pattern).find_first_of(letters) != std::string::npos;
}

/// Takes %f out of the pattern and its digits out of the text, since `strptime` does not know it.
std::optional<std::string> take_fraction(std::string& text, std::string& pattern) {
    const std::size_t place = pattern.find("%f");
    if (place == std::string::npos) return "";
    std::tm ignored{};
    const char* start = strptime(text.c_str(), pattern.substr(0, place).c_str(), &ignored);
    if (start == nullptr) return std::nullopt;
    std::string digits(start, std::find_if_not(start, end_of(text), is_digit));
    if (digits.empty() || digits.size() > 9) return std::nullopt;
    text.erase(start - text.data(), digits.size());
    // A space keeps the fields on either side apart, and matches nothing too.
    pattern.replace(place, 2, " ");
    return digits;
}

/// `strptime` reads "202411" as 2024-1-1, where nothing marks the end of a field.
bool has_full_fields(const std::string& text, const std::string& pattern, const std::tm& fields) {
    if (!std::ranges::all_of(text, is_digit)) return true;
    std::array<char, 64> again{};
    std::strftime(again.data(), again.size(), pattern.c_str(), &fields);
    return trim_blanks(again.data()) == text;
}

std::optional<Datetime> match_date(std::string text, std::string pattern) {
    const std::optional<std::string> fraction = take_fraction(text, pattern);
    std::tm fields{};
    fields.tm_mday = 1;
    const char* rest = fraction ? strptime(text.c_str(), pattern.c_str(), &fields) : nullptr;
    if (rest == nullptr) return std::nullopt;

    TimeUnit unit = has_directive(pattern, "ST")      ? TimeUnit::second
                    : has_directive(pattern, "HIMRz") ? TimeUnit::minute
                                                      : TimeUnit::day;
    for (const char* zone : {" UTC", " GMT", " %z"}) {
        if (unit == TimeUnit::day || rest == end_of(text)) break;
        if (const char* after = strptime(rest, zone, &fields)) rest = after;
    }
    CivilTime time{fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday,
                   fields.tm_hour,        fields.tm_min,     fields.tm_sec};
    // %Y would take the "24" of "1/2/24" for a year of the first century.
    if (rest != end_of(text) || time.year < 1000 || !is_valid(time) ||
        !has_full_fields(text, pattern, fields))
        return std::nullopt;

    if (fields.tm_gmtoff != 0) {
        time = civil_time(time_count(time, TimeUnit::second) - fields.tm_gmtoff, TimeUnit::second);
    }
    if (!fraction->empty()) {
        time.attosecond = std::stoll(*fraction + std::string(18 - fraction->size(), '0'));
        unit = fraction->size() <= 3   ? TimeUnit::millisecond
               : fraction->size() <= 6 ? TimeUnit::microsecond
                                       : TimeUnit::nanosecond;
        if (unit == TimeUnit::nanosecond && (time.year < 1678 || time.year > 2261))
            return std::nullopt;
    }
    return Datetime{time_count(time, unit), unit};
}

}  // namespace

DateFormat::DateFormat(std::string pattern, std::size_t shortest)
    : pattern_(std::move(pattern)),
      shortest_(shortest),
      has_clock_(has_directive(pattern_, "HIMSTR")) {
    constexpr std::string_view known = "YymdejbBaAFDHIMSfpzTR%";
    if (directives_of(pattern_).find_first_not_of(known) != std::string::npos ||
        !has_directive(pattern_, "YyFD")) {
        fail(ErrorCode::bad_request,
             "date_format is a pattern with a year, such as %d/%m/%Y (in a URL, % is %25), whose "
             "letters are among {}, not {}",
             known, excerpt(pattern_));
    }
}

std::optional<Datetime> DateFormat::read(std::string_view cell) const {
    const std::string text(cell);
    if (has_clock_) return match_date(text, pattern_);
    std::tm ignored{};
    const char* rest = strptime(text.c_str(), pattern_.c_str(), &ignored);
    if (rest == nullptr || rest < text.data() + shortest_) return std::nullopt;
    if (rest == end_of(text)) return match_date(text, pattern_);
    if (*rest != ' ' && *rest != 'T' && *rest != ',') return std::nullopt;
    for (const char* clock :
         {" %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", " %I:%M:%S.%f %p"}) {
        if (const auto time = match_date(text, pattern_ + *rest + clock)) return time;
    }
    return std::nullopt;
}

std::span<const DateFormat> usual_date_formats() {
    static const std::vector<DateFormat> formats = [] {
        std::vector<DateFormat> all;
        for (const char mark : {'/', '.', '-'}) {
            for (const std::string_view order : {"Ymd", "dmY", "mdY", "dmy", "mdy", "ymd"}) {
                // "1.2.10" is likelier to be a version.
                all.emplace_back(
                    fmt::format("%{1}{0}%{2}{0}%{3}", mark, order[0], order[1], order[2]),
                    mark == '/' ? 6 : 8);
            }
        }
        for (const char* pattern : {"%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d %b %y", "%d-%b-%y",
                                    "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y"})
            all.emplace_back(pattern);
        return all;
    }();
    return formats;
}

bool could_be_date(std::string_view cell) {
    const auto is_mark = [](char c) { return c == '/' || c == '.' || c == '-' || c == ' '; };
    return cell.size() >= 6 && cell.size() <= 64 && std::ranges::count_if(cell, is_mark) >= 2 &&
           std::ranges::count_if(cell, is_digit) >= 3;
}

std::optional<Datetime> iso_date(std::string_view cell) {
    const std::size_t year_length = cell.find('-', 1);
    if (year_length != 4 && year_length != 5) return std::nullopt;
    const std::optional<Datetime> time = try_parse_datetime(cell);
    // "0012-03" is likelier to be a code than a month.
    const bool is_code =
        time && time->unit == TimeUnit::month && (year_length != 4 || cell[0] < '1');
    return is_code ? std::nullopt : time;
}

bool reads_as_date(std::string_view cell) {
    const auto reads = [&](const DateFormat& format) { return format.read(cell).has_value(); };
    return cell == "NaT" || iso_date(cell) ||
           (could_be_date(cell) && std::ranges::any_of(usual_date_formats(), reads));
}

}  // namespace eindb::table
