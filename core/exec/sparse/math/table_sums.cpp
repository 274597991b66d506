#include "core/exec/sparse/math/table_sums.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/axes.h"
#include "core/base/parallel.h"
#include "core/exec/sparse/math/compensated.h"
#include "core/exec/sparse/math/row_blocks.h"

namespace eindb::sparse {
namespace {

/// The dtype in which sums of `dtype` are kept.
DType accumulator_dtype(DType dtype) {
    if (is_complex(dtype)) return DType::complex128;
    return is_float(dtype) ? DType::float64 : DType::uint64;
}

template <class T>
void add_to_columns(RowSlice slice, const Array& values, CompensatedSum<T>* sums) {
    const std::uint32_t* const columns = slice.block->columns.data() + slice.first;
    const T* const terms = values.data<T>();
    for (Index i = 0, count = values.size(); i < count; ++i) {
        __builtin_prefetch(sums + columns[i + RowBlock::lookahead], 1);
        sums[columns[i]].add(terms[i]);
    }
}

template <class T>
void add_to_rows(RowSlice slice, const Array& values, CompensatedSum<T>* sums) {
    const Index* const rows = slice.block->rows.data();
    const T* term = values.data<T>();
    for (std::size_t row = slice.first_row; row < slice.end_row; ++row) {
        CompensatedSum<T> sum = sums[rows[row]];
        for (std::size_t left = slice.stop(row) - slice.start(row); left > 0; --left) {
            sum.add(*term++);
        }
        sums[rows[row]] = sum;
    }
}

template <class T>
void add_to_total(RowSlice /*slice*/, const Array& values, CompensatedSum<T>* total) {
    CompensatedSum<T> sum = *total;
    for (const T term : std::span(values.data<T>(), values.size())) sum.add(term);
    *total = sum;
}

bool is_norm(const ReductionKernel& kernel) {
    return kernel.reducer->summands == Summands::squares_under_root;
}

/// As float64. One that underflows is NaN, so that its sum is found to be out of range.
Array squares_of(const Array& values) {
    const Array wide = cast_values(values, DType::float64);
    Array squares = Array::allocate(DType::float64, wide.shape());
    std::ranges::transform(std::span(wide.data<double>(), wide.size()),
                           squares.mutable_data<double>(),
                           [](double x) { return std::abs(x) < 0x1p-511 && x != 0 ? NAN : x * x; });
    return squares;
}

/// Fills `out` from the same stretch of each partition's table, which lie `cells` apart.
template <class Sum>
void total_partitions(const Sum* sums, Index partitions, Index cells, const ReductionKernel& kernel,
                      const Array& out) {
    using Total = decltype(sums->value());
    const Array totals = Array::allocate(accumulator_dtype(out.dtype()), out.shape());
    auto* const total = totals.mutable_data<Total>();
    for (Index i = 0, count = out.size(); i < count; ++i) {
        Sum sum = sums[i];
        for (Index partition = 1; partition < partitions; ++partition)
            sum.add(sums[partition * cells + i]);
        total[i] = sum.value();
        if constexpr (!std::is_integral_v<Total>) total[i] /= kernel.divisor;
        if constexpr (std::is_same_v<Total, double>) {
            if (is_norm(kernel)) total[i] = std::sqrt(total[i]);
        }
    }
    copy_elements(cast_values(totals, out.dtype()), out);
}

/// Only sums in double precision have no wider type to be kept in.
bool is_out_of_range(const Array& sums) {
    if (real_dtype(sums.dtype()) != DType::float64) return false;
    const std::span parts(reinterpret_cast<const double*>(sums.data()),
                          sums.size_bytes() / sizeof(double));
    return !std::ranges::all_of(parts, [](double part) { return std::isfinite(part); });
}

template <class T>
DensePtr table_sums_of(const SparseTensor& x, const Axes& kept, const ReductionKernel& kernel,
                       DType term_dtype) {
    using Sum = CompensatedSum<T>;
    const Shape shape = pick(x.shape(), kept);
    const auto room = ScatterRoom::attempt(x, shape, sizeof(Sum), Layout::sparse);
    if (!room) return nullptr;
    const Index cells = element_count(shape);
    const Buffer tables = allocate_buffer(room->memory.bytes());
    auto* const sums = reinterpret_cast<Sum*>(tables.get());
    parallel_for(room->partitions, [&](Index partition) {
        std::uninitialized_fill_n(sums + partition * cells, cells, Sum{});
    });

    // The summed axes play no part, but numbering them lets products share the cached form.
    Axes summed = axes_except(kept, x.rank());
    if (kept.empty() || !fits_columns(pick(x.shape(), summed))) summed.clear();
    const bool by_rows = kept == all_axes(kept.size());
    const auto add = kept.empty() ? add_to_total<T> : by_rows ? add_to_rows<T> : add_to_columns<T>;
    for_each_slice(x, by_rows ? kept : summed, by_rows ? summed : kept, room->partitions,
                   [&](Index partition, const RowSlice& slice) {
                       const Array terms = is_norm(kernel)
                                               ? squares_of(slice.values())
                                               : cast_values(slice.values(), term_dtype);
                       add(slice, terms, sums + partition * cells);
                   });

    const Array out = Array::allocate(kernel.dtype, {cells});
    const Index stretch = batch_entries();
    parallel_for(ceil_div(cells, stretch), [&](Index i) {
        const Range range{i * stretch, std::min(stretch, cells - i * stretch)};
        total_partitions(sums + range.start, room->partitions, cells, kernel, out.slice({range}));
    });
    if ((kernel.divisor != 1 || is_norm(kernel)) && is_out_of_range(out)) return nullptr;
    return array_tensor(out.reshaped(shape));
}

}  // namespace

DensePtr table_sums(const SparseTensor& x, const Axes& kept, const ReductionKernel& kernel) {
    const DType dtype = kernel.dtype;
    const DType wide = accumulator_dtype(dtype);
    if (is_complex(dtype)) return table_sums_of<Complex128>(x, kept, kernel, wide);
    if (dtype == DType::float64 || is_norm(kernel))
        return table_sums_of<double>(x, kept, kernel, wide);
    if (is_float(dtype)) return table_sums_of<float>(x, kept, kernel, DType::float32);
    return table_sums_of<std::uint64_t>(x, kept, kernel, wide);
}

}  // namespace eindb::sparse
