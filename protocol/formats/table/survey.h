#pragma once

// What the cells of a column are, which decides its dtype.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/shape.h"
#include "protocol/formats/table/dates.h"
#include "protocol/formats/table/dialect.h"

namespace eindb::table {

enum class ValueKind : std::uint8_t {
    gap,
    boolean,
    integer,
    long_integer,  ///< Has digits that float64 would lose.
    code,          ///< Digits after a leading zero, as in "007".
    real,
    date,
    text,
};

/// The kind of a cell without blanks around it, as far as `date_format=` has no say.
ValueKind value_kind(std::string_view cell, const Dialect& dialect);

/// Counts over all the cells of one column.
class Survey {
public:
    /// `stated` is the format of `date_format=`, or null.
    Survey(const Dialect& dialect, const DateFormat* stated);

    void add(std::string_view cell);

    Index count(ValueKind kind) const { return counts_[static_cast<std::size_t>(kind)]; }
    /// The cells that are not gaps.
    Index values() const { return values_; }
    Index numbers() const;
    bool fits_int64() const { return fits_int64_; }
    bool has_not_a_time() const { return has_not_a_time_; }
    /// The bytes in the longest cell, as a string.
    std::size_t longest() const { return longest_; }

    /// Whether the stated format, with ISO 8601, reads most of the values.
    bool follows_stated_format() const;
    bool is_iso() const { return iso_dates_ == values_; }
    /// The usual formats that, with ISO 8601, read all of them.
    const std::vector<const DateFormat*>& date_formats() const { return formats_; }

private:
    const Dialect& dialect_;
    const DateFormat* stated_;
    std::array<Index, static_cast<std::size_t>(ValueKind::text) + 1> counts_{};
    Index values_ = 0;
    bool fits_int64_ = true;
    bool has_not_a_time_ = false;
    std::size_t longest_ = 0;
    Index iso_dates_ = 0;
    Index stated_dates_ = 0;
    /// Those that have read each date so far.
    std::vector<const DateFormat*> formats_;
};

}  // namespace eindb::table
