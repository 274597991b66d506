#pragma once

// Dates as tables spell them.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/time.h"

namespace eindb::table {

/// One way to write dates, as a pattern for `strptime` in which %f is a fraction of a second. If
/// it has no time of day, one may follow in any usual form.
class DateFormat {
public:
    /// Throws `bad_request`. A date of under `shortest` characters does not match.
    explicit DateFormat(std::string pattern, std::size_t shortest = 0);

    const std::string& pattern() const { return pattern_; }

    /// In days, or in the unit of the last field of its time.
    std::optional<Datetime> read(std::string_view cell) const;

private:
    std::string pattern_;
    std::size_t shortest_;
    bool has_clock_;
};

/// Those that are tried on a cell that `could_be_date`, without `date_format=`.
std::span<const DateFormat> usual_date_formats();

/// A quick test that few other cells pass.
bool could_be_date(std::string_view cell);

/// ISO 8601, but not a year alone, which is a number.
std::optional<Datetime> iso_date(std::string_view cell);

/// Whether the cell is a date in ISO 8601 or a usual format, or "NaT".
bool reads_as_date(std::string_view cell);

}  // namespace eindb::table
