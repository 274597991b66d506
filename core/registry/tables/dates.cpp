#include "core/ops/times.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Operation field_entry(std::string name, CalendarField field, std::string summary) {
    return {.name = std::move(name),
            .signature = "x",
            .summary = std::move(summary),
            .is_property = true,
            .run = [field](const Call& call) { return calendar_field(call.tensor("x"), field); }};
}

}  // namespace

Family date_family() {
    using enum CalendarField;
    Operation day_of_week =
        field_entry("weekday", weekday, "The day of the week, from 0 for Monday.");
    day_of_week.aliases = {"dayofweek"};
    return {"Dates",
            {
                field_entry("year", year, "The year of each date."),
                field_entry("month", month, "The month, from 1 to 12."),
                field_entry("day", day, "The day of the month, from 1."),
                field_entry("hour", hour, "The hour, from 0 to 23."),
                field_entry("minute", minute, "The minute of the hour."),
                field_entry("second", second, "The second of the minute."),
                field_entry("dayofyear", day_of_year, "The day of the year, from 1."),
                std::move(day_of_week),
            }};
}

}  // namespace eindb
