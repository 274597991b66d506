// What needs the calendar: changes of unit, ISO 8601, and the fields of a date.

#include <algorithm>

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/base/time.h"
#include "core/ops/mapped.h"
#include "core/ops/times.h"
#include "core/ops/times/counts.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// An int64 or a time from each element of `x`, by `function(element, dtype)`.
template <class Function>
Expr map_to_counts(std::string description, const Expr& x, DType dtype, Function function) {
    return map_elements(std::move(description), {x}, dtype,
                        [function](std::span<const Array> in, const Array& out) {
                            const DType from = in[0].dtype();
                            const std::size_t item = item_size(from);
                            auto* results = out.mutable_data<std::int64_t>();
                            for (Index i = 0, count = out.size(); i < count; ++i) {
                                results[i] = function(in[0].data() + i * item, from);
                            }
                        });
}

TimeUnit finest_unit(const Expr& strings) {
    // The generic unit, which NaT has, is numbered last but counts least.
    constexpr std::int64_t none = -1;
    const Expr units = map_to_counts(
        "find the units of dates", strings, DType::int64, [](const std::byte* text, DType dtype) {
            const TimeUnit unit = parse_datetime(string_at(text, dtype)).unit;
            return unit == TimeUnit::generic ? none : static_cast<std::int64_t>(unit);
        });
    std::int64_t finest = none;
    RowMajorReader reader(dense_view(plan(units)));
    while (const std::optional<Array> batch = reader.next()) {
        for (const std::int64_t unit : std::span(batch->data<std::int64_t>(), batch->size())) {
            finest = std::max(finest, unit);
        }
    }
    return finest == none ? TimeUnit::generic : static_cast<TimeUnit>(finest);
}

std::int64_t field_of(const CivilTime& time, CalendarField field) {
    switch (field) {
        case CalendarField::year: return time.year;
        case CalendarField::month: return time.month;
        case CalendarField::day: return time.day;
        case CalendarField::hour: return time.hour;
        case CalendarField::minute: return time.minute;
        case CalendarField::second: return time.second;
        case CalendarField::day_of_year: return day_of_year(time);
        case CalendarField::weekday: break;
    }
    return weekday(time);
}

}  // namespace

std::int64_t exact_count(std::int64_t count, DType from, DType to) {
    const std::int64_t result = convert_time(count, from, to);
    // Weeks are finer than months, but few months start one.
    const bool may_lose = unit_of(to) < unit_of(from) || unit_of(to) == TimeUnit::week;
    if (may_lose && unit_of(from) != TimeUnit::generic && convert_time(result, to, from) != count) {
        fail(ErrorCode::type_error,
             "cannot store {} as {}: the unit is too coarse, so a part would be lost; round it "
             "down with astype",
             format_time(count, from), to_string(to));
    }
    return result;
}

Expr in_unit(const Expr& times, DType dtype, Inexact inexact) {
    if (times.dtype() == dtype || unit_of(dtype) == TimeUnit::generic) return times;
    const auto convert_count = inexact == Inexact::refuse ? exact_count : convert_time;
    return map_to_counts(fmt::format("convert to {}", to_string(dtype)), times, dtype,
                         [=](const std::byte* element, DType from) {
                             return convert_count(count_at(element), from, dtype);
                         });
}

Expr parse_dates(const Expr& strings, DType dtype, Inexact inexact) {
    if (unit_of(dtype) == TimeUnit::generic) dtype = datetime_dtype(finest_unit(strings));
    return map_to_counts("read dates", strings, dtype, [=](const std::byte* element, DType from) {
        const std::string_view text = string_at(element, from);
        if (inexact == Inexact::round_down) return parse_datetime(text, unit_of(dtype));
        const Datetime date = parse_datetime(text);
        return exact_count(date.count, datetime_dtype(date.unit), dtype);
    });
}

Expr as_dates_beside(const Expr& x, DType other) {
    if (!is_string(x.dtype()) || !is_datetime(other)) return x;
    return parse_dates(x, datetime_dtype(TimeUnit::generic), Inexact::round_down);
}

Expr calendar_field(const Expr& dates, CalendarField field) {
    if (!is_datetime(dates.dtype())) {
        fail(ErrorCode::type_error, "expected datetime64, but got {}", to_string(dates.dtype()));
    }
    return map_to_counts(
        "read the calendar", dates, DType::int64, [field](const std::byte* element, DType dtype) {
            if (count_at(element) == not_a_time) {
                fail(ErrorCode::type_error,
                     "NaT has no place in the calendar; leave it out, as in t[~isnat(t)]");
            }
            return field_of(civil_time(count_at(element), unit_of(dtype)), field);
        });
}

}  // namespace eindb
