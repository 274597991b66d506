#include <functional>
#include <memory>

#include "core/base/element.h"
#include "core/kernels/folds.h"
#include "core/kernels/scatter.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/scatter_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

/// Signed integers run as these: they wrap, and they share their code.
using Bits = std::uint64_t;

template <class Operator, Bits start>
struct Bitwise : Operator {
    static constexpr Bits identity = start;
};

template <class State, class In = typename State::Element>
struct Scatter {
    using T = typename State::Element;

    static void start(void* states, Index count) {
        std::uninitialized_value_construct_n(static_cast<State*>(states), count);
    }

    static void add(void* states, const Index* bins, Index first_bin, const void* values,
                    Index rows, Index width) {
        auto* HWY_RESTRICT table = static_cast<State*>(states);
        const auto* HWY_RESTRICT in = static_cast<const In*>(values);
        if (width == 1) {
            for (Index row = 0; row < rows; ++row) table[bins[row] - first_bin].add(in[row]);
            return;
        }
        for (Index row = 0; row < rows; ++row, in += width) {
            const Index first = (bins[row] - first_bin) * width;
            for (Index i = 0; i < width; ++i) table[first + i].add(in[i]);
        }
    }

    static void finish(const void* states, const Index* zeros, void* out, Index count) {
        const auto* table = static_cast<const State*>(states);
        auto* results = static_cast<T*>(out);
        // In one loop, the test would become a masked load from null, which is very slow.
        if (zeros == nullptr) {
            for (Index i = 0; i < count; ++i) results[i] = table[i].result();
            return;
        }
        for (Index i = 0; i < count; ++i) {
            State state = table[i];
            if (zeros[i] > 0) state.add_zeros(zeros[i]);
            results[i] = state.result();
        }
    }

    static constexpr ScatterKernel kernel{sizeof(State), start, add, finish};
};

template <class Combine>
constexpr ScatterKernel simple = Scatter<fold::Simple<Combine>>::kernel;

template <class State>
ScatterKernel of_floats(DType dtype) {
    return dtype == DType::float32 ? Scatter<State, float>::kernel : Scatter<State>::kernel;
}

template <template <class> class Combine>
ScatterKernel arithmetic(DType dtype) {
    if (is_float(dtype)) return of_floats<fold::Simple<Combine<double>>>(dtype);
    return is_complex(dtype) ? simple<Combine<Complex128>> : simple<Combine<Bits>>;
}

template <bool larger>
ScatterKernel extreme(DType dtype) {
    if (is_float(dtype)) return of_floats<fold::Simple<fold::Extreme<double, larger>>>(dtype);
    return is_signed(dtype) ? simple<fold::Extreme<Index, larger>>
                            : simple<fold::Extreme<Bits, larger>>;
}

}  // namespace

ScatterKernel find_scatter_kernel(Fold fold, DType dtype) {
    switch (fold) {
        case Fold::sum: return arithmetic<fold::Plus>(dtype);
        case Fold::product: return arithmetic<fold::Times>(dtype);
        case Fold::min: return extreme<false>(dtype);
        case Fold::max: return extreme<true>(dtype);
        case Fold::nanmin: return of_floats<fold::Simple<fold::PresentExtreme<false>>>(dtype);
        case Fold::nanmax: return of_floats<fold::Simple<fold::PresentExtreme<true>>>(dtype);
        case Fold::nanmean: return of_floats<fold::PresentMean>(dtype);
        case Fold::variance: return of_floats<fold::Variance<false>>(dtype);
        case Fold::nanvariance: return of_floats<fold::Variance<true>>(dtype);
        case Fold::bitwise_and: return simple<Bitwise<std::bit_and<>, ~Bits{0}>>;
        case Fold::bitwise_or: return simple<Bitwise<std::bit_or<>, 0>>;
        case Fold::bitwise_xor: break;
    }
    return simple<Bitwise<std::bit_xor<>, 0>>;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(find_scatter_kernel);

ScatterKernel scatter_kernel(Fold fold, DType dtype) {
    return HWY_DYNAMIC_DISPATCH(find_scatter_kernel)(fold, dtype);
}

}  // namespace eindb
#endif
