#pragma once

// Operations on datetimes and timedeltas. They are composed over the int64 counts.

#include <cstdint>
#include <optional>

#include "core/ops/elementwise/operation.h"

namespace eindb {

struct Reduction;

/// The counts of the unit, in which NaT is the smallest int64, and the times that have such counts.
Expr counts_of(const Expr& times);
Expr from_counts(const Expr& counts, DType dtype);

/// The operand, if `x` is a `counts_of` that is yet to be computed.
const Expr* counted_operand(const Expr& x);

/// The counts in float64, with NaN for NaT. A fraction is truncated.
Expr counts_as_floats(const Expr& times);
Expr from_float_counts(const Expr& counts, DType dtype);

/// int64 that are ordered as the times sort, with NaT last, and the times that have such keys.
Expr time_keys(const Expr& times);
Expr from_time_keys(const Expr& keys, DType dtype);

/// Whether elements of the dtype can be NaN or NaT.
constexpr bool has_nan(DType dtype) { return is_inexact(dtype) || is_time(dtype); }

/// What becomes of a time that lies between two of a coarser unit.
enum class Inexact : std::uint8_t { round_down, refuse };

/// In another unit; the generic one leaves `times` as they are.
Expr in_unit(const Expr& times, DType dtype, Inexact inexact);

/// Reads ISO 8601. For the generic unit it first reads all the strings, to find the finest.
Expr parse_dates(const Expr& strings, DType dtype, Inexact inexact);

/// `x`, read as dates if it holds strings and `other` is a datetime.
Expr as_dates_beside(const Expr& x, DType other);

/// Empty unless NumPy defines the function for these operands, of which some are times.
std::optional<Expr> apply_to_times(const ElementwiseOp& op, const Operands& operands);

/// The extremes and their positions, and the sum and mean of timedeltas. NaT acts as NaN does, and
/// `skips_nat` is for `nanmin` and `nanmax`. Throws `type_error` for any other reduction.
Expr reduce_times(const Reduction& reduce, const Expr& times, const Axes& axes, bool keepdims,
                  bool skips_nat = false);

Expr running_durations(const Expr& durations, std::size_t axis);

/// NumPy's `arange`. Each of the three is a time, an integer or ISO 8601, of rank 0.
Expr time_range(Expr start, Expr stop, const Expr& step, std::optional<DType> dtype);

enum class CalendarField : std::uint8_t {
    year,
    month,
    day,
    hour,
    minute,
    second,
    day_of_year,
    weekday,
};

/// As int64. Computing it throws `type_error` for NaT.
Expr calendar_field(const Expr& dates, CalendarField field);

}  // namespace eindb
