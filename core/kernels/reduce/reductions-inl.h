// Finds a reduction's kernels among the rows that end each of these files. Highway includes this
// once for each instruction set.

#if defined(EINDB_REDUCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_REDUCTIONS_INL_H
#undef EINDB_REDUCTIONS_INL_H
#else
#define EINDB_REDUCTIONS_INL_H
#endif

#include "core/kernels/reduce/extremes-inl.h"
#include "core/kernels/reduce/reducer.h"
#include "core/kernels/reduce/statistics-inl.h"
#include "core/kernels/reduce/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

template <class T>
const Reducer* reducer_of(std::string_view name) {
    for (const auto rows : {sum_reducers<T>, extreme_reducers<T>, statistic_reducers<T>}) {
        if (const Reducer* found = rows(name)) return found;
    }
    return nullptr;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
