// The sorter of sparse entries does the work. An element's order key stands for the coordinate, 32
// bits to an axis, and the element or its position for the value.

#include "core/exec/long_sort.h"

#include <numeric>

#include "core/base/element.h"
#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/exec/dense/scratch.h"
#include "core/exec/dense/string_sort.h"
#include "core/exec/sparse/sorter.h"
#include "core/kernels/order_key.h"
#include "core/tensor/cursors.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"

namespace eindb {
namespace {

/// The spills of a longer row would pass a terabyte.
constexpr Index longest_sorted_row = Index{1} << 36U;

/// A complex key is three words, of which the first has only two bits.
Shape key_shape(DType dtype) {
    return Shape(is_complex(dtype) ? 6 : item_size(dtype) / 4, Index{1} << 32U);
}

template <class Key>
void put_key(const Entries& entries, std::size_t axis, Index position, Key key) {
    if constexpr (sizeof key == 8) entries.mutable_axis(axis++)[position] = key >> 32U;
    entries.mutable_axis(axis)[position] = key & 0xffffffffU;
}

void put_keys(const Array& values, const Entries& entries) {
    const Index count = entries.count();
    if (!is_complex(values.dtype())) {
        return visit_keyed_dtype(values.dtype(), [&]<class T>() {
            const T* elements = values.data<T>();
            for (Index i = 0; i < count; ++i) put_key(entries, 0, i, order_key(elements[i]));
        });
    }
    for (Index i = 0; i < count; ++i) {
        const Complex128 value = values.data<Complex128>()[i];
        const auto words = complex_order_key(value.real(), value.imag());
        for (std::size_t word = 0; word < words.size(); ++word) {
            put_key(entries, 2 * word, i, words[word]);
        }
    }
}

Entries keyed_entries(const DenseTensor& rows, Index row, const Range& part, SortResult result) {
    const Array values = rows.read({{row, 1}, part}).reshaped({part.count});
    Entries entries = Entries::allocate(DType::int64, key_shape(rows.dtype()).size(), part.count);
    put_keys(values, entries);
    if (result == SortResult::values) return {entries.coordinates, values};
    auto* positions = entries.values.mutable_data<Index>();
    std::iota(positions, positions + part.count, part.start);
    return entries;
}

sparse::Cursor keyed_row(const DenseTensor& rows, Index row, SortResult result) {
    const Grid parts({rows.shape()[1]}, {sparse::batch_entries()});
    return sparse::from_tasks(
        [&rows, row, result, parts, next = Index{0}]() mutable -> sparse::Task {
            if (next == parts.size()) return {};
            const Range part = parts.region(next++)[0];
            return [&rows, row, part, result] { return keyed_entries(rows, row, part, result); };
        });
}

}  // namespace

DensePtr sort_long_rows(const DensePtr& rows, const Range& window, SortResult result) {
    const Index length = rows->shape()[1];
    if (length > longest_sorted_row) {
        fail(ErrorCode::too_large, "cannot sort {} elements at once; the most is 2^36", length);
    }
    const Region wanted{window, {0, length}};
    check_dense_extent(shape_of(wanted));
    const DensePtr source = in_row_major(rows, wanted);
    const DType dtype = result == SortResult::values ? rows->dtype() : DType::int64;
    const auto writer = dense::scratch_writer(dtype, shape_of(wanted));
    for (Index i = 0; i < window.count; ++i) {
        if (is_string(rows->dtype())) {
            dense::argsort_long_strings(*source, window.at(i), *writer);
            continue;
        }
        const sparse::Cursor sorted = sparse::sorted(keyed_row(*source, window.at(i), result),
                                                     dtype, key_shape(rows->dtype()));
        while (const std::optional<Entries> entries = sorted->next()) {
            check_job();
            writer->write({entries->values.data(), entries->values.size_bytes()});
        }
    }
    return only_window(rows->shape(), wanted, writer->finish());
}

}  // namespace eindb
