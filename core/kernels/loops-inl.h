// Turns a function of single elements into a row of kernels, as plain loops that the compiler
// vectorises. Highway includes this once for each instruction set.
#if defined(EINDB_LOOPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_LOOPS_INL_H
#undef EINDB_LOOPS_INL_H
#else
#define EINDB_LOOPS_INL_H
#endif

#include "core/kernels/targets.h"
// The targets are chosen first.
#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/base/element.h"
#include "core/kernels/table.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

/// Sets of dtypes, to be joined with `|`.
enum Kinds : std::uint8_t {
    bools = 1U << 0U,  ///< As `uint8_t`, which vectorises where `bool` does not.
    signed_integers = 1U << 1U,
    unsigned_integers = 1U << 2U,
    /// Signed integers run as unsigned ones: they wrap, and they share their code.
    signed_as_unsigned = 1U << 3U,
    floats = 1U << 4U,
    complexes = 1U << 5U,

    integers = signed_integers | unsigned_integers,
    wrapping_integers = signed_as_unsigned | unsigned_integers,
    ordered = bools | integers | floats,
};

template <class Function, class Out, class... In>
HWY_INLINE void apply_to_each(Out* HWY_RESTRICT out, std::size_t count, const In*... in) {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Out>(Function{}(in[i]...));
}

/// The kernel that applies `Function` to operands of the types `In`.
template <class Function, class Out, class... In>
struct Loop {
    static void run(const void* const* operands, void* out, std::size_t count) {
        unpack(operands, static_cast<Out*>(out), count, std::index_sequence_for<In...>{});
    }

    template <std::size_t... index>
    static HWY_INLINE void unpack(const void* const* operands, Out* out, std::size_t count,
                                  std::index_sequence<index...> /*indices*/) {
        apply_to_each<Function>(out, count, static_cast<const In*>(operands[index])...);
    }
};

/// The loop over as many operands of type `T` as `Function` takes.
template <class Function, class T, class... More>
constexpr Kernel loop_over() {
    if constexpr (std::is_invocable_v<Function, T, More...>) {
        using Result = std::invoke_result_t<Function, T, More...>;
        // C++ widens small integers in arithmetic, so an integer result goes back to `T`.
        using Number = std::conditional_t<std::is_integral_v<Result>, T, Result>;
        using Out = std::conditional_t<std::is_same_v<Result, bool>, std::uint8_t, Number>;
        return &Loop<Function, Out, T, More...>::run;
    } else {
        return loop_over<Function, T, T, More...>();
    }
}

/// A row with `Maker::of<T>()` for each dtype of `kinds`.
template <unsigned kinds, class Maker>
constexpr KernelRow make_row(std::string_view name) {
    KernelRow row{name};
    const auto fill = [&row]<class... T>(DType first) {
        auto slot = static_cast<std::size_t>(first);
        ((row.kernels[slot++] = Maker::template of<T>()), ...);
    };
    using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
    using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
    if constexpr ((kinds & bools) != 0) fill.template operator()<uint8_t>(DType::boolean);
    if constexpr ((kinds & signed_integers) != 0) {
        fill.template operator()<int8_t, int16_t, int32_t, int64_t>(DType::int8);
    }
    if constexpr ((kinds & signed_as_unsigned) != 0) {
        fill.template operator()<uint8_t, uint16_t, uint32_t, uint64_t>(DType::int8);
    }
    if constexpr ((kinds & unsigned_integers) != 0) {
        fill.template operator()<uint8_t, uint16_t, uint32_t, uint64_t>(DType::uint8);
    }
    if constexpr ((kinds & floats) != 0) fill.template operator()<float, double>(DType::float32);
    if constexpr ((kinds & complexes) != 0) {
        fill.template operator()<Complex64, Complex128>(DType::complex64);
    }
    return row;
}

template <class Function>
struct UniformLoops {
    template <class T>
    static constexpr Kernel of() {
        return loop_over<Function, T>();
    }
};

/// `function`, which captures nothing, for each dtype of `kinds`.
template <unsigned kinds, class Function>
constexpr KernelRow row(std::string_view name, Function /*function*/) {
    return make_row<kinds, UniformLoops<Function>>(name);
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
