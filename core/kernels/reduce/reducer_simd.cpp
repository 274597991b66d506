#define EINDB_EXTRA_TARGETS HWY_AVX3
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/reduce/reducer_simd.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/reduce/reductions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

const Reducer* choose_reducer(std::string_view name, DType dtype) {
    return visit_dtype(dtype, [name]<class T>() -> const Reducer* {
        if constexpr (HalfElement<T> || ComplexElement<T>) {
            return nullptr;
        } else if constexpr (std::is_same_v<T, bool>) {
            if (name == "all") return &Kernels<AllTrue>::reducer;
            return reducer_of<std::uint8_t>(name);
        } else {
            return reducer_of<T>(name);
        }
    });
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(choose_reducer);

const Reducer* real_reducer(std::string_view name, DType dtype) {
    return HWY_DYNAMIC_DISPATCH(choose_reducer)(name, dtype);
}

}  // namespace eindb
#endif
