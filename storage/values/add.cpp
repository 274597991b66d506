#include "storage/values/add.h"

#include "core/base/element.h"

namespace eindb::storage {
namespace {

template <class T>
T wrapping_sum(T a, T b) {
    if constexpr (std::is_same_v<T, bool>) {
        return a || b;
    } else if constexpr (std::is_integral_v<T>) {
        using Unsigned = std::make_unsigned_t<T>;
        return static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
    } else if constexpr (HalfElement<T>) {
        return T(static_cast<float>(a) + static_cast<float>(b));
    } else {
        return a + b;
    }
}

}  // namespace

void add_elements(DType dtype, std::byte* into, const std::byte* from, Index count) {
    visit_dtype(dtype, [&]<class T>() {
        auto* sums = reinterpret_cast<T*>(into);
        const auto* terms = reinterpret_cast<const T*>(from);
        for (Index i = 0; i < count; ++i) sums[i] = wrapping_sum(sums[i], terms[i]);
    });
}

}  // namespace eindb::storage
