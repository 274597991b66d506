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

template <class State>
struct Scatter {
    using T = typename State::Element;

    static void start(void* states, Index count) {
        std::uninitialized_value_construct_n(static_cast<State*>(states), count);
    }

    static void add(void* states, const Index* slots, Index first_slot, const void* values,
                    Index rows, Index width) {
        auto* HWY_RESTRICT table = static_cast<State*>(states);
        const auto* HWY_RESTRICT in = static_cast<const T*>(values);
        if (width == 1) {
            for (Index row = 0; row < rows; ++row) table[slots[row] - first_slot].add(in[row]);
            return;
        }
        for (Index row = 0; row < rows; ++row, in += width) {
            const Index first = (slots[row] - first_slot) * width;
            for (Index i = 0; i < width; ++i) table[first + i].add(in[i]);
        }
    }

    static void finish(const void* states, const Index* zeros, void* out, Index count) {
        for (Index i = 0; i < count; ++i) {
            State state = static_cast<const State*>(states)[i];
            if (zeros != nullptr && zeros[i] > 0) state.add_zeros(zeros[i]);
            static_cast<T*>(out)[i] = state.result();
        }
    }

    static constexpr ScatterKernel kernel{sizeof(State), start, add, finish};
};

template <class Combine>
constexpr ScatterKernel simple = Scatter<fold::Simple<Combine>>::kernel;

template <template <class> class Combine>
ScatterKernel arithmetic(DType dtype) {
    if (is_complex(dtype)) return simple<Combine<Complex128>>;
    return is_float(dtype) ? simple<Combine<double>> : simple<Combine<Bits>>;
}

template <bool larger>
ScatterKernel extreme(DType dtype) {
    if (is_float(dtype)) return simple<fold::Extreme<double, larger>>;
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
        case Fold::nanmin: return simple<fold::PresentExtreme<false>>;
        case Fold::nanmax: return simple<fold::PresentExtreme<true>>;
        case Fold::nanmean: return Scatter<fold::PresentMean>::kernel;
        case Fold::variance: return Scatter<fold::Variance<false>>::kernel;
        case Fold::nanvariance: return Scatter<fold::Variance<true>>::kernel;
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
