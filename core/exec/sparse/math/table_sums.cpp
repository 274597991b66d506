#include "core/exec/sparse/math/table_sums.h"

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
void add_to_columns(const RowBlock& block, const Array& values, CompensatedSum<T>* sums) {
    const std::uint32_t* const columns = block.columns.data();
    const T* const terms = values.data<T>();
    for (Index i = 0, count = values.size(); i < count; ++i) {
        __builtin_prefetch(sums + columns[i + RowBlock::lookahead], 1);
        sums[columns[i]].add(terms[i]);
    }
}

template <class T>
void add_to_rows(const RowBlock& block, const Array& values, CompensatedSum<T>* sums) {
    const T* const terms = values.data<T>();
    for (std::size_t row = 0; row < block.rows.size(); ++row) {
        CompensatedSum<T> sum = sums[block.rows[row]];
        for (std::size_t i = block.starts[row], stop = block.starts[row + 1]; i < stop; ++i) {
            sum.add(terms[i]);
        }
        sums[block.rows[row]] = sum;
    }
}

/// Fills `out` from the same stretch of each partition's table, which lie `cells` apart.
template <class Sum>
void total_partitions(const Sum* sums, Index partitions, Index cells, double divisor,
                      const Array& out) {
    using Total = decltype(sums->value());
    const Array totals = Array::allocate(accumulator_dtype(out.dtype()), out.shape());
    auto* const total = totals.mutable_data<Total>();
    for (Index i = 0, count = out.size(); i < count; ++i) {
        Sum sum = sums[i];
        for (Index partition = 1; partition < partitions; ++partition)
            sum.add(sums[partition * cells + i]);
        total[i] = sum.value();
        if constexpr (!std::is_integral_v<Total>) total[i] /= divisor;
    }
    copy_elements(cast_values(totals, out.dtype()), out);
}

template <class T>
DensePtr table_sums_of(const SparseTensor& x, const Axes& kept, double divisor, DType term_dtype,
                       DType dtype) {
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
    const auto add = by_rows ? add_to_rows<T> : add_to_columns<T>;
    for_each_block(x, by_rows ? kept : summed, by_rows ? summed : kept, room->partitions,
                   [&](Index partition, const RowBlock& block) {
                       add(block, cast_values(block.values, term_dtype), sums + partition * cells);
                   });

    const Array out = Array::allocate(dtype, {cells});
    const Index stretch = batch_entries();
    parallel_for(ceil_div(cells, stretch), [&](Index i) {
        const Range range{i * stretch, std::min(stretch, cells - i * stretch)};
        total_partitions(sums + range.start, room->partitions, cells, divisor, out.slice({range}));
    });
    return array_tensor(out.reshaped(shape));
}

}  // namespace

DensePtr table_sums(const SparseTensor& x, const Axes& kept, double divisor, DType dtype) {
    const DType wide = accumulator_dtype(dtype);
    if (is_complex(dtype)) return table_sums_of<Complex128>(x, kept, divisor, wide, dtype);
    if (dtype == DType::float64) return table_sums_of<double>(x, kept, divisor, wide, dtype);
    if (is_float(dtype)) return table_sums_of<float>(x, kept, divisor, DType::float32, dtype);
    return table_sums_of<std::uint64_t>(x, kept, divisor, wide, dtype);
}

}  // namespace eindb::sparse
