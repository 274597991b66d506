#include "core/ops/astype.h"

#include "core/ops/elementwise.h"
#include "core/ops/strings.h"
#include "core/ops/times.h"

namespace eindb {

Expr astype(const Expr& x, DType dtype) {
    const DType from = x.dtype();
    if (dtype == DType::boolean || same_dtype(from, dtype)) return cast(x, dtype);
    if (is_string(dtype)) return to_strings(x);
    if (is_string(from)) {
        return is_datetime(dtype) ? parse_dates(x, dtype, Inexact::round_down)
                                  : parse_numbers(x, dtype);
    }
    if (is_time(from) == is_time(dtype)) return cast(x, dtype);
    if (is_time(from)) return cast(is_inexact(dtype) ? counts_as_floats(x) : counts_of(x), dtype);
    return is_float(from) ? from_float_counts(x, dtype) : convert(x, dtype);
}

}  // namespace eindb
