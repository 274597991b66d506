#include "core/exec/sparse/product/row_kernels.h"

#include "core/base/element.h"
#include "core/base/error.h"
#include "core/base/settings.h"

namespace eindb::sparse {
namespace {

/// A whole row takes longer than one addition, so rows are prefetched less far ahead.
constexpr std::size_t rows_ahead = RowBlock::lookahead / 8;

/// Signed integers run as the unsigned ones of their size, which wrap alike.
template <class T>
T times(T a, T b) {
    if constexpr (std::is_same_v<T, bool>) {
        return a && b;
    } else if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(1U * a * b);
    } else if constexpr (ComplexElement<T>) {
        return {a.real() * b.real() - a.imag() * b.imag(),
                a.real() * b.imag() + a.imag() * b.real()};
    } else {
        return a * b;
    }
}

template <class T>
T plus(T a, T b) {
    return static_cast<T>(a + b);
}

/// The fixed inner count lets any compiler use vectors.
template <class T>
[[gnu::always_inline]] inline void add_scaled(T factor, const T* __restrict terms, Index width,
                                              T* __restrict out) {
    constexpr Index lanes = 32 / sizeof(T);
    for (; width >= lanes; width -= lanes, terms += lanes, out += lanes) {
#pragma GCC unroll 8
        for (Index i = 0; i < lanes; ++i) out[i] = plus(out[i], times(factor, terms[i]));
    }
    for (Index i = 0; i < width; ++i) out[i] = plus(out[i], times(factor, terms[i]));
}

/// The hardware follows a longer row by itself. Unless this is inlined, g++ sees no effect in it
/// and drops the call.
template <class T>
[[gnu::always_inline]] inline void prefetch_row(const T* row, Index width) {
    const auto* const bytes = reinterpret_cast<const std::byte*>(row);
    const Index length = std::min(width * Index{sizeof(T)}, 4 * cache_line_bytes);
    for (Index at = 0; at < length; at += cache_line_bytes) __builtin_prefetch(bytes + at);
}

template <class T>
void gather_rows(RowSlice slice, DenseOperand dense, Index first_row, void* result) {
    const RowBlock& block = *slice.block;
    const std::uint32_t* const columns = block.columns.data();
    const T* const values = block.values.data<T>();
    const auto* const rows = static_cast<const T*>(dense.data);
    for (std::size_t row = slice.first_row; row < slice.end_row; ++row) {
        T* const out = static_cast<T*>(result) + (block.rows[row] - first_row) * dense.width;
        const std::size_t stop = slice.stop(row);
        if (dense.stride == 1) {
            T sum = *out;
            for (std::size_t i = slice.start(row); i < stop; ++i) {
                __builtin_prefetch(rows + columns[i + RowBlock::lookahead]);
                sum = plus(sum, times(values[i], rows[columns[i]]));
            }
            *out = sum;
            continue;
        }
        for (std::size_t i = slice.start(row); i < stop; ++i) {
            prefetch_row(rows + columns[i + rows_ahead] * dense.stride, dense.width);
            add_scaled(values[i], rows + columns[i] * dense.stride, dense.width, out);
        }
    }
}

template <class T>
void gather_in_stripe(StripeEntries entries, const void* vector, Index offset, void* result) {
    constexpr std::uint32_t column_mask = (1U << StripeEntries::row_shift) - 1;
    const auto* value = static_cast<const T*>(entries.values);
    for (const std::uint32_t place : entries.places) {
        T& sum = static_cast<T*>(result)[offset + (place >> StripeEntries::row_shift)];
        sum = plus(sum, times(*value++, static_cast<const T*>(vector)[place & column_mask]));
    }
}

template <class T>
void scatter_rows(RowSlice slice, DenseOperand dense, void* result) {
    const RowBlock& block = *slice.block;
    const std::uint32_t* const columns = block.columns.data();
    const T* const values = block.values.data<T>();
    auto* const out = static_cast<T*>(result);
    for (std::size_t row = slice.first_row; row < slice.end_row; ++row) {
        const T* const terms = static_cast<const T*>(dense.data) + block.rows[row] * dense.stride;
        const std::size_t stop = slice.stop(row);
        if (dense.width == 1) {
            const T term = *terms;
            for (std::size_t i = slice.start(row); i < stop; ++i) {
                __builtin_prefetch(out + columns[i + RowBlock::lookahead]);
                out[columns[i]] = plus(out[columns[i]], times(values[i], term));
            }
            continue;
        }
        for (std::size_t i = slice.start(row); i < stop; ++i) {
            prefetch_row(out + columns[i + rows_ahead] * dense.width, dense.width);
            add_scaled(values[i], terms, dense.width, out + columns[i] * dense.width);
        }
    }
}

constexpr std::uint64_t bit_of(std::size_t number) { return std::uint64_t{1} << (number % 64); }

/// Clears a word, visiting the number of each bit that was set.
template <class Visit>
void drain_bits(std::uint64_t* words, std::size_t word, const Visit& visit) {
    for (std::uint64_t bits = std::exchange(words[word], 0); bits != 0; bits &= bits - 1) {
        visit(word * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
    }
}

/// Empties the set into `out`, in order, and returns the count.
Index drain_columns(ColumnSet& set, Index* out) {
    Index* next = out;
    for (std::size_t top = 0; top < set.groups.size(); ++top) {
        drain_bits(set.groups.data(), top, [&](std::size_t group) {
            drain_bits(set.words.data(), group, [&](std::size_t word) {
                drain_bits(set.columns.data(), word,
                           [&](std::size_t column) { *next++ = static_cast<Index>(column); });
            });
        });
    }
    return next - out;
}

template <class T>
Index combine_sparse_rows(const Index* rows, const void* factors, Index count, const IndexedRows& b,
                          ColumnSet& touched, void* sums, Index* columns, void* values) {
    const std::uint32_t* const b_columns = b.columns.data();
    const T* const b_values = b.values.data<T>();
    std::uint64_t* const seen = touched.columns.data();
    std::uint64_t* const words = touched.words.data();
    std::uint64_t* const groups = touched.groups.data();
    auto* const sum = static_cast<T*>(sums);
    for (Index i = 0; i < std::min<Index>(count, 16); ++i) {
        __builtin_prefetch(b_columns + b.starts[rows[i]]);
        __builtin_prefetch(b_values + b.starts[rows[i]]);
    }
    for (Index i = 0; i < count; ++i) {
        const T factor = static_cast<const T*>(factors)[i];
        for (std::size_t k = b.starts[rows[i]], stop = b.starts[rows[i] + 1]; k < stop; ++k) {
            const std::size_t column = b_columns[k];
            const bool repeated = (seen[column / 64] & bit_of(column)) != 0;
            sum[column] = plus(repeated ? sum[column] : T{}, times(factor, b_values[k]));
            seen[column / 64] |= bit_of(column);
            words[column / 64 / 64] |= bit_of(column / 64);
            groups[column / 64 / 64 / 64] |= bit_of(column / 64 / 64);
        }
    }
    const Index found = drain_columns(touched, columns);
    for (Index i = 0; i < found; ++i) static_cast<T*>(values)[i] = sum[columns[i]];
    return found;
}

template <class T>
constexpr RowKernels row_kernels{gather_rows<T>, gather_in_stripe<T>, scatter_rows<T>,
                                 combine_sparse_rows<T>};

}  // namespace

ColumnSet::ColumnSet(Index width)
    : columns(ceil_div(width, 64)),
      words(ceil_div(std::ssize(columns), 64)),
      groups(ceil_div(std::ssize(words), 64)) {}

const RowKernels& RowKernels::of(DType dtype) {
    ensure(!is_half(dtype), "products run in float32 for half types");
    return *visit_dtype(dtype, []<class T>() {
        if constexpr (HalfElement<T>) {
            return &row_kernels<float>;
        } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
            return &row_kernels<std::make_unsigned_t<T>>;
        } else {
            return &row_kernels<T>;
        }
    });
}

}  // namespace eindb::sparse
