#include "protocol/formats/binary/sparse_arrays.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/entries.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"

namespace eindb {
namespace {

/// Writes one axis of the coordinates of `entries`, the next that have not been asked for.
using AxisReader = std::function<void(const Range& entries, const Array& out)>;

const Expr& named_array(const SparseArrays& arrays, const std::string& name) {
    const auto found = arrays.find(name);
    if (found == arrays.end())
        fail(ErrorCode::bad_request, "the sparse array '{}' is missing", name);
    return found->second;
}

/// The named array as int64, if it has the `expected` shape.
Expr index_array(const SparseArrays& arrays, const std::string& name, const Shape& expected) {
    const Expr& x = named_array(arrays, name);
    if (x.shape() != expected || (!is_integer(x.dtype()) && element_count(expected) > 0)) {
        fail(ErrorCode::shape_mismatch, "'{}' should be integers of shape {}, but is {}", name,
             to_string(expected), to_string(x.type()));
    }
    return cast(x, DType::int64);
}

Shape stated_shape(const SparseArrays& arrays) {
    const Index rank =
        std::min<Index>(element_count(named_array(arrays, "shape").shape()), max_rank);
    const Array extents = evaluate(index_array(arrays, "shape", {rank}));
    Shape shape(extents.data<Index>(), extents.data<Index>() + rank);
    validate_shape(shape);
    return shape;
}

AxisReader listed_axis(const Expr& indices) {
    return [source = dense_view(plan(indices))](const Range& entries, const Array& out) {
        source->read_into({entries}, out);
    };
}

/// Expands `indptr`, where row i's entries run from its element i to its element i + 1.
class CompressedAxis {
public:
    CompressedAxis(const Expr& pointers, Index count) : pointers_(dense_view(plan(pointers))) {
        const Index last = pointers.shape()[0] - 1;
        bool is_valid = pointer(last) == count && pointer(0) == 0;
        for (Index i = 1, previous = 0; is_valid && i <= last; ++i) {
            const Index current = pointer(i);
            is_valid = current >= std::exchange(previous, current);
        }
        if (!is_valid)
            fail(ErrorCode::bad_request, "'indptr' must rise from 0 to the {} entries", count);
    }

    void operator()(const Range& entries, const Array& out) {
        for (Index i = 0; i < entries.count; ++i) {
            while (row_end_ <= entries.at(i)) row_end_ = pointer(++row_ + 1);
            out.mutable_data<Index>()[i] = row_;
        }
    }

private:
    Index pointer(Index position) {
        if (!window_.contains(position)) {
            check_job();
            window_ = {position,
                       std::min(sparse::batch_entries(), pointers_->shape()[0] - position)};
            loaded_ = pointers_->read({window_}).contiguous();
        }
        return loaded_.data<Index>()[position - window_.start];
    }

    DensePtr pointers_;
    Range window_;
    Array loaded_;
    Index row_ = -1;
    Index row_end_ = 0;
};

/// Gives each entry the number that `runs` has for its run of `length` entries.
AxisReader repeated_axis(AxisReader runs, Index length) {
    return [runs = std::move(runs), length](const Range& entries, const Array& out) {
        const Index first = entries.start / length;
        const Index count = entries.at(entries.count - 1) / length - first + 1;
        const Array numbers = Array::allocate(DType::int64, {count});
        runs({first, count}, numbers);
        for (Index i = 0; i < entries.count; ++i)
            out.mutable_data<Index>()[i] = numbers.data<Index>()[entries.at(i) / length - first];
    };
}

/// The coordinates along one axis, from those of the `blocks` that the entries are in. A block has
/// `extent` along it, and `stride` entries between two steps.
AxisReader within_blocks(AxisReader blocks, Index extent, Index stride) {
    return [blocks = std::move(blocks), extent, stride](const Range& entries, const Array& out) {
        blocks(entries, out);
        for (Index i = 0; i < entries.count; ++i) {
            Index& index = out.mutable_data<Index>()[i];
            const bool overflows = index < 0 || index >= INT64_MAX / extent;
            index = overflows ? -1 : index * extent + entries.at(i) / stride % extent;
        }
    };
}

void expect_rank(const Expr& data, std::size_t rank) {
    if (data.rank() == rank) return;
    fail(ErrorCode::shape_mismatch, "'data' should have {} axes, but is {}", rank,
         to_string(data.type()));
}

/// A bsr matrix is a csr matrix of blocks, and its data is [blocks, height, width].
std::vector<AxisReader> block_axes(const SparseArrays& arrays, const Shape& shape,
                                   const Expr& data) {
    expect_rank(data, 3);
    const Index count = data.shape()[0];
    const Index height = data.shape()[1];
    const Index width = data.shape()[2];
    if (height == 0 || width == 0 || shape[0] % height != 0 || shape[1] % width != 0) {
        fail(ErrorCode::shape_mismatch, "blocks of {} by {} do not tile the shape {}", height,
             width, to_string(shape));
    }
    const Index size = element_count({height, width});
    const CompressedAxis rows(index_array(arrays, "indptr", {checked_add(shape[0] / height, 1)}),
                              count);
    const AxisReader columns = listed_axis(index_array(arrays, "indices", {count}));
    return {within_blocks(repeated_axis(rows, size), height, width),
            within_blocks(repeated_axis(columns, size), width, 1)};
}

/// Each row of a dia matrix's data is one diagonal, listed by column.
std::vector<AxisReader> diagonal_axes(const SparseArrays& arrays, const Expr& data) {
    expect_rank(data, 2);
    const Index length = data.shape()[1];
    const auto columns = [=](const Range& entries, const Array& out) {
        for (Index i = 0; i < entries.count; ++i)
            out.mutable_data<Index>()[i] = entries.at(i) % length;
    };
    const AxisReader offsets =
        repeated_axis(listed_axis(index_array(arrays, "offsets", {data.shape()[0]})), length);
    const auto rows = [=](const Range& entries, const Array& out) {
        offsets(entries, out);
        for (Index i = 0; i < entries.count; ++i) {
            Index& row = out.mutable_data<Index>()[i];
            if (__builtin_sub_overflow(entries.at(i) % length, row, &row)) row = -1;
        }
    };
    return {rows, columns};
}

std::vector<AxisReader> axis_readers(const SparseArrays& arrays, std::string_view kind,
                                     const Shape& shape, const Expr& data) {
    const Index rank = std::ssize(shape);
    if (rank == 2 && kind == "bsr") return block_axes(arrays, shape, data);
    if (rank == 2 && kind == "dia") return diagonal_axes(arrays, data);
    expect_rank(data, 1);
    const Index count = data.shape()[0];
    const auto listed = [&](const char* name) {
        return listed_axis(index_array(arrays, name, {count}));
    };
    if (kind == "coo" && arrays.contains("coords")) {
        const Expr coordinates = index_array(arrays, "coords", {rank, count});
        std::vector<AxisReader> axes;
        axes.reserve(shape.size());
        for (Index axis = 0; axis < rank; ++axis)
            axes.push_back(listed_axis(subscript(coordinates, {axis})));
        return axes;
    }
    if (kind != "coo" && kind != "csr" && kind != "csc") {
        fail(ErrorCode::bad_request, "SciPy has no {} format of shape {}", excerpt(kind),
             to_string(shape));
    }
    if (rank == 1) return {listed(kind == "coo" ? "col" : "indices")};
    if (rank != 2)
        fail(ErrorCode::shape_mismatch, "a {} matrix cannot have shape {}", kind, to_string(shape));
    if (kind == "coo") return {listed("row"), listed("col")};

    const Index compressed_extent = shape[kind == "csr" ? 0 : 1];
    std::vector<AxisReader> axes{
        CompressedAxis(index_array(arrays, "indptr", {checked_add(compressed_extent, 1)}), count),
        listed("indices")};
    if (kind == "csc") std::swap(axes[0], axes[1]);
    return axes;
}

void check_bounds(const Entries& entries, const Shape& shape, Index before) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index* begin = entries.axis(axis);
        const Index stray =
            std::find_if(begin, begin + entries.count(),
                         [&](Index index) { return index < 0 || index >= shape[axis]; }) -
            begin;
        if (stray == entries.count()) continue;
        fail(ErrorCode::index_error, "entry {}: the coordinate {} lies outside the shape {}",
             before + stray, to_string(sparse::coordinate_at(entries, stray)), to_string(shape));
    }
}

/// Diagonals are padded to one length with values that lie outside the matrix.
Entries without_padding(const Entries& entries, const Shape& shape) {
    sparse::Positions inside;
    for (Index i = 0; i < entries.count(); ++i) {
        const Index row = entries.axis(0)[i];
        if (row >= 0 && row < shape[0] && entries.axis(1)[i] < shape[1])
            inside.push_back(static_cast<std::uint32_t>(i));
    }
    return sparse::take(entries, inside);
}

void check_fill_value(const SparseArrays& arrays) {
    const auto fill = arrays.find("fill_value");
    if (fill == arrays.end()) return;
    const Scalar value = Value(fill->second).to_scalar();
    if (value.to_bool()) {
        fail(ErrorCode::bad_request, "a sparse tensor is filled with 0, but 'fill_value' is {}",
             to_string(value));
    }
}

}  // namespace

Upload assemble_sparse(const SparseArrays& arrays, std::string_view kind,
                       const DecodeOptions& options, Stager& stager) {
    check_fill_value(arrays);
    const Shape shape = stated_shape(arrays);
    const Expr& data = named_array(arrays, "data");
    const Index count = element_count(data.shape());
    const std::vector<AxisReader> axes = axis_readers(arrays, kind, shape, data);

    const DensePtr values = dense_view(plan(reshape(data, {count})));
    SparseSink sink(data.dtype(), shape.size(), options);
    for (Range batch; batch.start < count; batch.start += batch.count) {
        check_job();
        batch.count = std::min(sparse::batch_entries(), count - batch.start);
        const Entries entries{Array::allocate(DType::int64, {std::ssize(shape), batch.count}),
                              values->read({batch}).contiguous()};
        for (Index axis = 0; axis < std::ssize(axes); ++axis) {
            axes[axis](
                batch,
                entries.coordinates.slice({{axis, 1}, {0, batch.count}}).reshaped({batch.count}));
        }
        if (kind != "dia") check_bounds(entries, shape, batch.start);
        sink.add(kind == "dia" ? without_padding(entries, shape) : entries);
    }
    return sink.finish(shape, stager);
}

}  // namespace eindb
