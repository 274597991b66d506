#include "core/exec/indices.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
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

/// The ascending row-major positions of the true `flags`, the first of which is at `first`.
Array true_positions(std::span<const std::uint8_t> flags, Index first) {
    constexpr std::size_t run = 512;
    const Array hits = Array::allocate(DType::int64, {std::ssize(flags)});
    Index* next = hits.mutable_data<Index>();
    for (std::size_t begin = 0; begin < flags.size(); begin += run) {
        const std::size_t end = std::min(begin + run, flags.size());
        if (std::memchr(&flags[begin], 1, end - begin) == nullptr) continue;
#pragma GCC unroll 8
        for (std::size_t i = begin; i < end; ++i) {
            *next = first + static_cast<Index>(i);
            next += flags[i];
        }
    }
    return hits.slice({{0, next - hits.data<Index>()}});
}

/// A row of coordinates for each of the ascending `positions`.
Array coordinates_at(const Array& positions, const Shape& shape) {
    if (shape.size() == 1 || positions.size() == 0) return positions;
    const Index count = positions.size();
    const Index rank = std::ssize(shape);
    const Index width = shape.back();
    Array rows = Array::allocate(DType::int64, {count, rank});
    const Index* position = positions.data<Index>();
    Coordinate corner(shape.size());
    Index row_start = 0;
    for (Index begin = 0, end = 0; begin < count; begin = end) {
        step_coordinate(corner, shape, position[begin] - row_start);
        row_start = position[begin] - std::exchange(corner.back(), 0);
        Index* out = rows.mutable_data<Index>();
        for (; end < count && position[end] - row_start < width; ++end)
            out[end * rank + rank - 1] = position[end] - row_start;
        for (Index axis = 0; axis < rank - 1; ++axis) {
            const Index index = corner[axis];
            for (Index i = begin; i < end; ++i) out[i * rank + axis] = index;
        }
    }
    return rows;
}

void list_true_elements(const DensePtr& mask, Index limit, DenseWriter& out) {
    const Shape& shape = mask->shape();
    const Index part = ceil_div(2 * box_elements(DType::int64), std::ssize(shape));
    const Index batch = part * std::min<Index>(4 * thread_count(), 32);
    RowMajorReader reader(mask);
    for (Index position = 0; limit > 0;) {
        const std::optional<Array> band = reader.next();
        if (!band) break;
        const std::span flags(band->data<std::uint8_t>(), band->size());
        for (Index first = 0; first < std::ssize(flags) && limit > 0; first += batch) {
            const Index end = std::min(first + batch, std::ssize(flags));
            std::vector<Array> found(ceil_div(end - first, part));
            parallel_for(std::ssize(found), [&](Index i) {
                const Index begin = first + i * part;
                const auto some = flags.subspan(begin, std::min(part, end - begin));
                found[i] = coordinates_at(true_positions(some, position + begin), shape);
            });
            for (const Array& rows : found) {
                const Index count = std::min(rows.shape()[0], limit);
                if (count > 0) out.write({rows.data(), count * shape.size() * sizeof(Index)});
                limit -= count;
            }
        }
        position += band->size();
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
