#include "core/ops/elementwise/typing.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/base/error.h"
#include "core/ops/elementwise.h"

namespace eindb {
namespace {

/// 0 for bool, 1 for integers, 2 for floats and 3 for complex numbers.
int kind_rank(DType dtype) {
    if (is_inexact(dtype)) return is_complex(dtype) ? 3 : 2;
    return is_integer(dtype) ? 1 : 0;
}

Typing uniform_typing(const Operands& operands, DType dtype, DType result) {
    return {std::vector(operands.size(), dtype), result};
}

Typing uniform_typing(const Operands& operands, DType dtype) {
    return uniform_typing(operands, dtype, dtype);
}

bool overflows(const Expr& x, DType dtype) {
    return x.is_weak() && !holds_integer(dtype, *constant_value(x));
}

}  // namespace

bool holds_integer(DType dtype, const Scalar& value) {
    const Scalar narrowed = value.cast(dtype);
    return narrowed.to_uint64() == value.to_uint64() && (narrowed.real() < 0) == (value.real() < 0);
}

DType result_dtype(const std::vector<Expr>& operands) {
    ensure(!operands.empty(), "there is an operand to promote");
    std::optional<DType> strong;
    std::optional<DType> weak;
    for (const Expr& operand : operands) {
        const DType dtype = operand.dtype();
        if (operand.is_weak()) {
            // Of bool, int64, uint64, float64 and complex128, the later holds more.
            weak = std::max(weak.value_or(dtype), dtype);
        } else {
            strong = promote(strong.value_or(dtype), dtype);
        }
    }
    if (!strong) return *weak;
    if (!is_numeric(*strong)) return promote(*strong, weak.value_or(*strong));
    if (!weak || kind_rank(*weak) <= kind_rank(*strong)) return *strong;
    if (is_float(*strong)) return promote(*strong, DType::complex64);
    return is_integer(*weak) ? DType::int64 : *weak;
}

Expr extreme_of(DType dtype, int side) {
    require_numeric(dtype);
    const double infinity = side * std::numeric_limits<double>::infinity();
    if (is_inexact(dtype)) return full({}, Scalar::complex(infinity, infinity).cast(dtype));
    if (dtype == DType::boolean) return full({}, Scalar::boolean(side > 0));
    const std::uint64_t sign_bit = std::uint64_t{1} << (8 * item_size(dtype) - 1);
    const std::uint64_t lowest = is_signed(dtype) ? sign_bit : 0;
    return full({}, Scalar::unsigned_integer(side < 0 ? lowest : ~lowest).cast(dtype));
}

namespace typing {

Typing promoted(const Operands& operands) {
    return uniform_typing(operands, result_dtype(operands));
}

Typing numeric(const Operands& operands) {
    const DType common = result_dtype(operands);
    return uniform_typing(operands, common == DType::boolean ? DType::int8 : common);
}

Typing quotient(const Operands& operands) {
    const DType common = result_dtype(operands);
    return uniform_typing(operands, is_inexact(common) ? common : DType::float64);
}

Typing inexact(const Operands& operands) {
    const DType common = result_dtype(operands);
    if (is_inexact(common)) return uniform_typing(operands, common);
    // One by one, for int8 and uint8 both fit in float16 though int16 does not.
    DType smallest = DType::float16;
    for (const Expr& operand : operands) {
        smallest = promote(smallest, operand.is_weak() ? common : operand.dtype());
    }
    return uniform_typing(operands, smallest);
}

Typing real_part(const Operands& operands) {
    const DType common = result_dtype(operands);
    return uniform_typing(operands, common, real_dtype(common));
}

Typing from_parts(const Operands& operands) {
    const DType whole = promote(result_dtype(operands), DType::complex64);
    return uniform_typing(operands, real_dtype(whole), whole);
}

Typing test(const Operands& operands) {
    DType common = result_dtype(operands);
    const Expr& a = operands.front();
    const Expr& b = operands.back();
    if (is_integer(a.dtype()) && is_integer(b.dtype())) {
        if (overflows(a, common) || overflows(b, common)) common = promote(a.dtype(), b.dtype());
        if (!is_integer(common)) {
            const auto widest = [](const Expr& x) {
                return is_signed(x.dtype()) ? DType::int64 : DType::uint64;
            };
            return {{widest(a), widest(b)}, DType::boolean};
        }
    }
    return uniform_typing(operands, common, DType::boolean);
}

Typing truth(const Operands& operands) { return uniform_typing(operands, DType::boolean); }

Typing choice(const Operands& operands) {
    const DType common = result_dtype({operands[1], operands[2]});
    return {.operands = {DType::boolean, common, common}, .result = common, .wraps = true};
}

}  // namespace typing
}  // namespace eindb
