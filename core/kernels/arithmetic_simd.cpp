// Arithmetic, comparisons and selection on real dtypes. Nothing branches, so it all vectorises.

#include <cmath>
#include <limits>
#include <utility>

#define EINDB_EXTRA_TARGETS HWY_AVX3
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/arithmetic_simd.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE bool is_nan(T x) {
    if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
    return false;
}

// A NaN on either side wins.
constexpr auto smaller = [](auto a, auto b) HWY_ATTR {
    const auto unless_a_is_nan = a < b ? a : b;
    return is_nan(a) ? a : unless_a_is_nan;
};
constexpr auto larger = [](auto a, auto b) HWY_ATTR {
    const auto unless_a_is_nan = a > b ? a : b;
    return is_nan(a) ? a : unless_a_is_nan;
};

constexpr auto clipped = [](auto x, auto low, auto high) HWY_ATTR {
    const auto raised = x < low ? low : x;
    const auto lowered = raised > high ? high : raised;
    const auto unless_low_is_nan = is_nan(high) ? high : lowered;
    return is_nan(low) ? low : unless_low_is_nan;
};

/// Two `uint16_t` would multiply as `int`, and overflow it.
constexpr auto times = []<class T>(T a, T b) {
    return static_cast<std::common_type_t<T, unsigned>>(a) * b;
};

constexpr auto magnitude = []<class T>(T x) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::abs(x);
    } else {
        return static_cast<T>(x < 0 ? 0U - static_cast<std::make_unsigned_t<T>>(x) : x);
    }
};

constexpr auto sign = []<class T>(T x) HWY_ATTR {
    const T unless_negative = x > 0 ? T{1} : T{0};
    if constexpr (std::is_unsigned_v<T>) {
        return unless_negative;
    } else {
        return is_nan(x) ? x : (x < 0 ? T{-1} : unless_negative);
    }
};

constexpr auto without_non_finite = []<class T>(T x, T nan, T above, T below) {
    constexpr T largest = std::numeric_limits<T>::max();
    const T bounded = x > largest ? above : (x < -largest ? below : x);
    return std::isnan(x) ? nan : bounded;
};

template <class T>
constexpr T width = sizeof(T) * 8;

// NumPy shifts every bit out for a distance that is negative or too large.
constexpr auto shift_left = []<class T>(T x, T distance) {
    return distance < width<T> ? static_cast<T>(x << distance) : T{0};
};
constexpr auto shift_right = []<class T>(T x, T distance) {
    const bool within = std::cmp_less(static_cast<std::make_unsigned_t<T>>(distance), width<T>);
    return static_cast<T>(within ? x >> distance : x >> (width<T> - 1) >> 1);
};

constexpr auto equal = [](auto a, auto b) { return a == b; };
constexpr auto not_equal = [](auto a, auto b) { return a != b; };
constexpr auto less = [](auto a, auto b) { return a < b; };
constexpr auto less_equal = [](auto a, auto b) { return a <= b; };
constexpr auto bit_and = [](auto a, auto b) { return a & b; };
constexpr auto bit_or = [](auto a, auto b) { return a | b; };

/// Runs the loops of `Function` with the two operands exchanged, which saves compiling others.
template <class Function>
struct Mirrored {
    template <Kernel kernel>
    static void run(const void* const* operands, void* out, std::size_t count) {
        const std::array exchanged{operands[1], operands[0]};
        kernel(exchanged.data(), out, count);
    }
    template <class T>
    static constexpr Kernel of() {
        return &run<loop_over<Function, T>()>;
    }
};

struct Selection {
    template <class T>
    HWY_INLINE T operator()(std::uint8_t condition, T then, T otherwise) const {
        return condition != 0 ? then : otherwise;
    }
    template <class T>
    static constexpr Kernel of() {
        return &Loop<Selection, T, std::uint8_t, T, T>::run;
    }
};

/// Compares int64 with uint64, which no dtype holds together. The first operand picks the kernel.
template <class Function>
constexpr KernelRow mixed_row(std::string_view name, Function /*function*/) {
    KernelRow row{name};
    row.kernels[static_cast<std::size_t>(DType::int64)] =
        &Loop<Function, std::uint8_t, std::int64_t, std::uint64_t>::run;
    row.kernels[static_cast<std::size_t>(DType::uint64)] =
        &Loop<Function, std::uint8_t, std::uint64_t, std::int64_t>::run;
    return row;
}

constexpr unsigned numbers = wrapping_integers | floats;
constexpr unsigned bits = bools | wrapping_integers;

constexpr std::array table{
    row<numbers>("add", [](auto a, auto b) { return a + b; }),
    row<bools>("add", bit_or),
    row<numbers>("sub", [](auto a, auto b) { return a - b; }),
    row<numbers>("mul", times),
    row<bools>("mul", bit_and),
    row<floats>("div", [](auto a, auto b) { return a / b; }),
    row<numbers>("negative", [](auto x) { return -x; }),
    row<numbers>("square", [](auto x) { return times(x, x); }),
    row<floats>("reciprocal", [](auto x) { return 1 / x; }),
    row<floats>("sqrt", [](auto x) { return std::sqrt(x); }),
    row<signed_integers | floats>("abs", magnitude),
    row<integers | floats>("sign", sign),
    row<signed_integers | floats>("relu", []<class T>(T x) { return x <= 0 ? T{0} : x; }),
    row<bools | numbers>("imag", []<class T>(T /*x*/) { return T{0}; }),

    row<floats>("floor", [](auto x) { return std::floor(x); }),
    row<floats>("ceil", [](auto x) { return std::ceil(x); }),
    row<floats>("trunc", [](auto x) { return std::trunc(x); }),
    row<floats>("rint", [](auto x) { return std::nearbyint(x); }),

    row<ordered>("minimum", smaller),
    row<ordered>("maximum", larger),
    row<floats>("fmin", [](auto a, auto b) { return a <= b || std::isnan(b) ? a : b; }),
    row<floats>("fmax", [](auto a, auto b) { return a >= b || std::isnan(b) ? a : b; }),
    row<ordered>("clip", clipped),
    make_row<bools | numbers | complexes, Selection>("where"),
    row<floats>("nan_to_num", without_non_finite),

    row<bools | numbers>("eq", equal),
    row<bools | numbers>("ne", not_equal),
    row<ordered>("lt", less),
    row<ordered>("lte", less_equal),
    make_row<ordered, Mirrored<std::remove_const_t<decltype(less)>>>("gt"),
    make_row<ordered, Mirrored<std::remove_const_t<decltype(less_equal)>>>("gte"),
    mixed_row("mixed eq", [](auto a, auto b) { return std::cmp_equal(a, b); }),
    mixed_row("mixed ne", [](auto a, auto b) { return std::cmp_not_equal(a, b); }),
    mixed_row("mixed lt", [](auto a, auto b) { return std::cmp_less(a, b); }),
    mixed_row("mixed lte", [](auto a, auto b) { return std::cmp_less_equal(a, b); }),
    mixed_row("mixed gt", [](auto a, auto b) { return std::cmp_greater(a, b); }),
    mixed_row("mixed gte", [](auto a, auto b) { return std::cmp_greater_equal(a, b); }),

    row<floats>("isnan", [](auto x) { return std::isnan(x); }),
    row<floats>("isinf", [](auto x) { return std::isinf(x); }),
    row<floats>("isfinite", [](auto x) { return std::isfinite(x); }),
    row<bools | wrapping_integers>("isnan", [](auto /*x*/) { return false; }),
    row<bools | wrapping_integers>("isinf", [](auto /*x*/) { return false; }),
    row<bools | wrapping_integers>("isfinite", [](auto /*x*/) { return true; }),

    row<bits>("bitwise_and", bit_and),
    row<bits>("bitwise_or", bit_or),
    row<bits>("bitwise_xor", [](auto a, auto b) { return a ^ b; }),
    row<wrapping_integers>("invert", [](auto x) { return ~x; }),
    row<bools>("invert", [](auto x) { return x ^ 1U; }),
    row<wrapping_integers>("left_shift", shift_left),
    row<integers>("right_shift", shift_right),
};

}  // namespace

KernelTable arithmetic_table() { return table; }

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(arithmetic_table);

KernelTable arithmetic_kernels() { return HWY_DYNAMIC_DISPATCH(arithmetic_table)(); }

}  // namespace eindb
#endif
