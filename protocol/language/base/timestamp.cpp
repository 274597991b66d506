#include "protocol/language/base/timestamp.h"

#include <chrono>

#include "core/base/error.h"

namespace eindb::language {
namespace {

class TimestampReader {
public:
    explicit TimestampReader(std::string_view text) : text_(text), rest_(text) {}

    std::chrono::microseconds read() {
        const std::chrono::sys_days day = date();
        expect("Tt ");
        std::chrono::microseconds time = hours_and_minutes();
        expect(":");
        time += std::chrono::seconds(number(2, 60));
        if (accept(".")) time += fraction();
        if (!accept("Zz")) {
            const bool is_behind = rest_.starts_with('-');
            expect("+- ");
            time += is_behind ? hours_and_minutes() : -hours_and_minutes();
        }
        if (!rest_.empty()) refuse();
        return day.time_since_epoch() + time;
    }

private:
    static constexpr std::string_view digits = "0123456789";

    std::chrono::sys_days date() {
        const std::chrono::year year(number(4, 9999));
        expect("-");
        const int month = number(2, 12);
        expect("-");
        const std::chrono::year_month_day day = year / month / number(2, 31);
        if (!day.ok()) refuse();
        return day;
    }

    std::chrono::minutes hours_and_minutes() {
        const std::chrono::hours hours(number(2, 23));
        expect(":");
        return hours + std::chrono::minutes(number(2, 59));
    }

    /// Digits past the sixth are dropped.
    std::chrono::microseconds fraction() {
        int microseconds = number(1, 9) * 100'000;
        for (int unit = 10'000; starts_with_any(digits); unit /= 10) {
            microseconds += number(1, 9) * unit;
        }
        return std::chrono::microseconds(microseconds);
    }

    int number(int width, int most) {
        int value = 0;
        for (int i = 0; i < width; ++i) {
            if (!starts_with_any(digits)) refuse();
            value = value * 10 + (rest_[0] - '0');
            rest_.remove_prefix(1);
        }
        if (value > most) refuse();
        return value;
    }

    bool starts_with_any(std::string_view choices) const {
        return !rest_.empty() && choices.find(rest_[0]) != std::string_view::npos;
    }

    bool accept(std::string_view choices) {
        if (!starts_with_any(choices)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    void expect(std::string_view choices) {
        if (!accept(choices)) refuse();
    }

    [[noreturn]] void refuse() const {
        fail(ErrorCode::bad_request,
             "'{:.100}' is not an RFC 3339 time such as 2025-01-31T12:00:00Z", text_);
    }

    std::string_view text_;
    std::string_view rest_;
};

}  // namespace

std::int64_t parse_timestamp(std::string_view text) { return TimestampReader(text).read().count(); }

}  // namespace eindb::language
