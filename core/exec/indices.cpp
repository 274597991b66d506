#include "core/exec/indices.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/exec/dense/scratch.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/cursors.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

void list_entries(const SparseTensor& x, Index limit, DenseWriter& out) {
    const auto cursor = x.scan(whole(x.shape()));
    while (limit > 0) {
        check_job();
        const std::optional<Entries> entries = cursor->next();
        if (!entries) break;
        const Index count = std::min(limit, entries->count());
        const Array rows = entries->slice(0, count).coordinates.transposed({1, 0}).contiguous();
        out.write({rows.data(), rows.size_bytes()});
        limit -= count;
    }
}

/// Moves `coordinate` on by `steps` in row-major order, dividing only where it carries.
void step_coordinate(Coordinate& coordinate, const Shape& shape, Index steps) {
    std::size_t axis = shape.size() - 1;
    coordinate[axis] += steps;
    for (; axis > 0 && coordinate[axis] >= shape[axis]; --axis) {
        coordinate[axis - 1] += coordinate[axis] / shape[axis];
        coordinate[axis] %= shape[axis];
    }
}

void list_true_elements(const DensePtr& mask, Index limit, DenseWriter& out) {
    constexpr Index run = 4096;
    const Shape& shape = mask->shape();
    std::vector<Index> hits(run);
    std::vector<Index> rows(run * shape.size());
    Coordinate coordinate(shape.size());
    RowMajorReader reader(mask);
    while (limit > 0) {
        const std::optional<Array> band = reader.next();
        if (!band) break;
        const auto* flags = band->data<std::uint8_t>();
        const Index size = band->size();
        for (Index first = 0; first < size; first += run) {
            const Index length = std::min(run, size - first);
            Index count = 0;
            if (std::memchr(flags + first, 1, length) != nullptr) {
                for (Index i = 0; i < length; ++i) {
                    hits[count] = i;
                    count += flags[first + i];
                }
            }
            count = std::min(count, limit);
            limit -= count;

            Index position = 0;
            Index* next = rows.data();
            for (const Index hit : std::span(hits).first(count)) {
                step_coordinate(coordinate, shape, hit - std::exchange(position, hit));
                for (const Index index : coordinate) *next++ = index;
            }
            step_coordinate(coordinate, shape, length - position);
            if (count > 0) out.write(std::as_bytes(std::span(rows.data(), next)));
        }
    }
}

}  // namespace

DensePtr numbers_in_order(const DensePtr& numbers) {
    const auto sorter = sparse::EntrySorter::create(DType::boolean, 2, sparse::Zeros::keep);
    RowMajorReader reader(numbers);
    Index position = 0;
    while (const std::optional<Array> batch = reader.next()) {
        const Index count = batch->size();
        const Entries pairs = Entries::allocate(DType::boolean, 2, count);
        std::copy_n(batch->data<Index>(), count, pairs.mutable_axis(0));
        std::iota(pairs.mutable_axis(1), pairs.mutable_axis(1) + count, position);
        std::fill_n(pairs.values.mutable_data<bool>(), count, true);
        sorter->add(pairs);
        position += count;
    }
    const auto cursor = sorter->finish();
    const auto writer = dense::scratch_writer(DType::int64, {position, 2});
    while (const std::optional<Entries> sorted = cursor->next()) {
        const Array pairs = sorted->coordinates.transposed({1, 0}).contiguous();
        writer->write({pairs.data(), pairs.size_bytes()});
    }
    return writer->finish();
}

DensePtr true_coordinates(const TensorPtr& mask, Index limit) {
    const auto out = dense::scratch_writer(DType::int64, {0, std::ssize(mask->shape())});
    if (mask->is_sparse()) {
        list_entries(*sparse_view(mask), limit, *out);
    } else {
        list_true_elements(dense_view(mask), limit, *out);
    }
    return out->finish();
}

std::unique_ptr<EntryCursor> first_at_each_coordinate(const std::vector<TensorPtr>& columns) {
    const std::size_t rank = columns.size() - 2;
    const DType dtype = columns.back()->dtype();
    const Index count = columns.back()->shape()[0];
    const auto sorter = sparse::EntrySorter::create(dtype, rank + 1, sparse::Zeros::keep);
    const Grid batches({count}, {box_elements(DType::int64)});
    for (Index batch = 0; batch < batches.size(); ++batch) {
        const Region region = batches.region(batch);
        const Entries entries = Entries::allocate(dtype, rank + 1, region[0].count);
        for (std::size_t axis = 0; axis <= rank; ++axis) {
            const Array indices = dense_view(columns[axis])->read(region).contiguous();
            std::copy_n(indices.data<Index>(), entries.count(), entries.mutable_axis(axis));
        }
        read_parallel(*dense_view(columns.back()), region, entries.values);
        sorter->add(entries);
    }
    return sparse::transformed(
        sparse::first_of_each(sorter->finish(), rank),
        [rank](const Entries& entries) { return sparse::with_axes(entries, all_axes(rank)); });
}

void resolve_indices(const void* const* operands, void* out, std::size_t count) {
    const auto* indices = static_cast<const Index*>(operands[0]);
    const Index extent = *static_cast<const Index*>(operands[1]);
    auto* resolved = static_cast<Index*>(out);
    for (std::size_t i = 0; i < count; ++i) {
        if (indices[i] < -extent || indices[i] >= extent) {
            fail(ErrorCode::index_error, "index {} is out of bounds for axis {} with size {}",
                 indices[i], *static_cast<const Index*>(operands[2]), extent);
        }
        resolved[i] = indices[i] < 0 ? indices[i] + extent : indices[i];
    }
}

}  // namespace eindb
