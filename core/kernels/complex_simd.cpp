// The arithmetic on complex dtypes that has no special cases, and so runs on vectors.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/complex_simd.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// As many complex numbers as a vector has lanes.
template <class T>
struct Parts {
    using Tag = hn::ScalableTag<T>;
    static constexpr std::size_t lanes = hn::MaxLanes(Tag{});

    hn::Vec<Tag> real;
    hn::Vec<Tag> imag;

    static HWY_INLINE Parts load(const T* from) {
        Parts parts;
        hn::LoadInterleaved2(Tag{}, from, parts.real, parts.imag);
        return parts;
    }

    HWY_INLINE void store(T* to) const { hn::StoreInterleaved2(real, imag, Tag{}, to); }
};

/// Makes kernels of a function of one or two `Parts`, which gives either `Parts` or real numbers.
/// Plain loops would not do: g++ 12 fuses their products and sums, except in a loop's tail.
template <class Function, std::size_t arity>
struct PartsLoops {
    template <class T>
    static HWY_INLINE auto apply(const T* a, const T* b) {
        if constexpr (arity == 1) {
            return Function{}(Parts<T>::load(a));
        } else {
            return Function{}(Parts<T>::load(a), Parts<T>::load(b));
        }
    }

    template <class T>
    static constexpr std::size_t width =
        std::is_same_v<decltype(apply<T>(nullptr, nullptr)), Parts<T>> ? 2 : 1;

    template <class T>
    static HWY_INLINE void step(const T* a, const T* b, T* out) {
        if constexpr (width<T> == 2) {
            apply(a, b).store(out);
        } else {
            hn::StoreU(apply(a, b), hn::ScalableTag<T>{}, out);
        }
    }

    template <class T>
    static void run(const void* const* operands, void* results, std::size_t count) {
        constexpr std::size_t lanes = Parts<T>::lanes;
        const auto* a = static_cast<const T*>(operands[0]);
        const auto* b = static_cast<const T*>(operands[arity - 1]);
        auto* out = static_cast<T*>(results);
        for (; count >= lanes; count -= lanes, a += 2 * lanes, b += 2 * lanes) {
            step(a, b, out);
            out += width<T> * lanes;
        }
        if (count == 0) return;

        std::array<T, 2 * lanes> last_a{};
        std::array<T, 2 * lanes> last_b{};
        std::copy_n(a, 2 * count, last_a.begin());
        std::copy_n(b, 2 * count, last_b.begin());
        step(last_a.data(), last_b.data(), last_a.data());
        std::copy_n(last_a.begin(), width<T> * count, out);
    }

    template <class Complex>
    static constexpr Kernel of() {
        return &run<typename Complex::value_type>;
    }
};

template <std::size_t arity = 1, class Function>
constexpr KernelRow parts_row(std::string_view name, Function /*function*/) {
    return make_row<complexes, PartsLoops<Function, arity>>(name);
}

/// It rounds as `plain_product` does.
constexpr auto product = []<class Z>(Z a, Z b) HWY_ATTR {
    return Z{hn::Sub(hn::Mul(a.real, b.real), hn::Mul(a.imag, b.imag)),
             hn::Add(hn::Mul(a.real, b.imag), hn::Mul(a.imag, b.real))};
};

/// In double precision the squares are exact, and cannot overflow.
void narrow_lengths(const void* const* operands, void* results, std::size_t count) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const auto* HWY_RESTRICT parts = static_cast<const float*>(operands[0]);
    auto* HWY_RESTRICT out = static_cast<float*>(results);
    for (std::size_t i = 0; i < count; ++i) {
        const float real = std::abs(parts[2 * i]);
        const float imag = std::abs(parts[2 * i + 1]);
        const auto length =
            static_cast<float>(std::sqrt(double{real} * real + double{imag} * imag));
        out[i] = real == infinity ? infinity : (imag == infinity ? infinity : length);
    }
}

/// One step of Newton's method corrects the plain formula, with the errors of the squares found
/// exactly. Where those would overflow or underflow, the C library takes over.
constexpr auto wide_lengths = [](Parts<double> z) HWY_ATTR {
    const Parts<double>::Tag tag;
    const auto is_longer = hn::Gt(hn::Abs(z.real), hn::Abs(z.imag));
    const auto a = hn::IfThenElse(is_longer, z.real, z.imag);
    const auto b = hn::IfThenElse(is_longer, z.imag, z.real);
    const auto a_square = hn::Mul(a, a);
    const auto rough = hn::Sqrt(hn::MulAdd(b, b, a_square));
    const auto square = hn::Mul(rough, rough);
    const auto errors = hn::Sub(hn::MulSub(rough, rough, square), hn::MulSub(a, a, a_square));
    const auto excess = hn::Add(hn::NegMulAdd(b, b, hn::Sub(square, a_square)), errors);
    const auto length = hn::Sub(rough, hn::Div(excess, hn::Add(rough, rough)));

    const auto is_sound = hn::And(hn::Gt(rough, hn::Set(tag, HWY_NATIVE_FMA ? 1e-140 : INFINITY)),
                                  hn::Lt(rough, hn::Set(tag, 1e140)));
    if (HWY_LIKELY(hn::AllTrue(tag, is_sound))) return length;
    std::array<double, 2 * Parts<double>::lanes> lanes;
    z.store(lanes.data());
    for (std::size_t i = 0; i < Parts<double>::lanes; ++i)
        lanes[i] = std::hypot(lanes[2 * i], lanes[2 * i + 1]);
    return hn::IfThenElse(is_sound, length, hn::LoadU(tag, lanes.data()));
};

constexpr KernelRow lengths_row() {
    KernelRow row{"abs"};
    row.kernels[static_cast<std::size_t>(DType::complex64)] = narrow_lengths;
    row.kernels[static_cast<std::size_t>(DType::complex128)] =
        PartsLoops<decltype(wide_lengths), 1>::of<Complex128>();
    return row;
}

constexpr std::array table{
    parts_row<2>("add",
                 []<class Z>(Z a, Z b)
                     HWY_ATTR { return Z{hn::Add(a.real, b.real), hn::Add(a.imag, b.imag)}; }),
    parts_row<2>("sub",
                 []<class Z>(Z a, Z b)
                     HWY_ATTR { return Z{hn::Sub(a.real, b.real), hn::Sub(a.imag, b.imag)}; }),
    parts_row<2>("mul", product),
    parts_row("square", [](auto z) HWY_ATTR { return product(z, z); }),
    parts_row("negative",
              []<class Z>(Z z) HWY_ATTR { return Z{hn::Neg(z.real), hn::Neg(z.imag)}; }),
    parts_row("conj", []<class Z>(Z z) HWY_ATTR { return Z{z.real, hn::Neg(z.imag)}; }),
    parts_row("real", [](auto z) HWY_ATTR { return z.real; }),
    parts_row("imag", [](auto z) HWY_ATTR { return z.imag; }),
    lengths_row(),
};

}  // namespace

KernelTable complex_arithmetic_table() { return table; }

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(complex_arithmetic_table);

KernelTable complex_arithmetic_kernels() {
    return HWY_DYNAMIC_DISPATCH(complex_arithmetic_table)();
}

}  // namespace eindb
#endif
