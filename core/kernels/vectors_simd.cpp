#include "core/kernels/targets.h"
#include "core/kernels/vectors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/vectors_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace eindb::HWY_NAMESPACE {

bool is_vectorised() { return (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) == 0; }

}  // namespace eindb::HWY_NAMESPACE

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(is_vectorised);

bool has_vectors() { return HWY_DYNAMIC_DISPATCH(is_vectorised)(); }

}  // namespace eindb
#endif
