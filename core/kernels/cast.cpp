#include "core/kernels/cast.h"

#include <limits>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/base/scalar.h"

namespace eindb {
namespace {

template <class From, class To>
void cast_loop(const void* const* operands, void* out, std::size_t count) {
    const auto* from = static_cast<const From*>(operands[0]);
    auto* to = static_cast<To*>(out);
    for (std::size_t i = 0; i < count; ++i) to[i] = cast_element<To>(from[i]);
}

/// Whether `x` survives a write into `To`, but for the rounding of floats.
template <class To, class From>
bool fits(From x) {
    using Limits = std::numeric_limits<To>;
    if constexpr (HalfElement<From>) {
        return fits<To>(static_cast<float>(x));
    } else if constexpr (ComplexElement<From> && ComplexElement<To>) {
        return fits<To>(x.real()) && fits<To>(x.imag());
    } else if constexpr (ComplexElement<From>) {
        return x.imag() == 0 && fits<To>(x.real());
    } else if constexpr (ComplexElement<To>) {
        return fits<typename To::value_type>(x);
    } else if constexpr (!std::integral<To>) {
        return !std::isinf(cast_element<double>(cast_element<To>(x))) || std::isinf(x);
    } else if constexpr (std::floating_point<From>) {
        // The limit is the power of two above the largest value, which a float holds exactly.
        constexpr auto limit = static_cast<From>(std::uint64_t{1} << (Limits::digits - 1)) * 2;
        return x >= static_cast<From>(Limits::min()) && x < limit && x == std::trunc(x);
    } else {
        return std::cmp_greater_equal(+x, +Limits::min()) &&
               std::cmp_less_equal(+x, +Limits::max());
    }
}

[[noreturn]] void refuse_element(const Scalar& value, DType to) {
    std::string_view reason = "it is out of range";
    if (!is_complex(to) && value.imag() != 0) {
        reason = "its imaginary part would be lost";
    } else if (!is_inexact(to) && !std::isfinite(value.real())) {
        reason = "it is not finite";
    } else if (!is_inexact(to) && value.real() != std::trunc(value.real())) {
        reason = "its fraction would be lost";
    }
    fail(ErrorCode::type_error, "cannot store {} as {}: {}", to_string(value), to_string(to),
         reason);
}

/// The element types in the order of the dtypes' numbers.
using Elements = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                            std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Float16,
                            BFloat16, float, double, Complex64, Complex128>;

template <class T, std::size_t number = 0>
constexpr DType dtype_of() {
    if constexpr (std::is_same_v<T, std::tuple_element_t<number, Elements>>) {
        return all_dtypes[number];
    } else {
        return dtype_of<T, number + 1>();
    }
}

template <class From, class To>
void convert_loop(const void* const* operands, void* out, std::size_t count) {
    constexpr DType from = dtype_of<From>();
    constexpr DType to = dtype_of<To>();
    const auto* elements = static_cast<const From*>(operands[0]);
    for (std::size_t i = 0; i < count; ++i) {
        if (!fits<To>(elements[i])) refuse_element(Scalar::load(from, elements + i), to);
    }
    cast_kernel(from, to)(operands, out, count);
}

}  // namespace

Kernel cast_kernel(DType from, DType to) {
    require_numeric(from);
    require_numeric(to);
    if (const Kernel kernel = vectorised_cast(from, to)) return kernel;
    return visit_dtype(from, [to]<class From>() {
        return visit_dtype(to, []<class To>() -> Kernel { return &cast_loop<From, To>; });
    });
}

Kernel convert_kernel(DType from, DType to) {
    if (promote(from, to) == to) return cast_kernel(from, to);
    return visit_dtype(from, [to]<class From>() {
        return visit_dtype(to, []<class To>() -> Kernel { return &convert_loop<From, To>; });
    });
}

}  // namespace eindb
