#include "core/tensor/tensor.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "core/tensor/grain.h"

namespace eindb {

std::string_view to_string(Layout layout) { return layout == Layout::dense ? "dense" : "sparse"; }

Layout parse_layout(std::string_view name) {
    if (name == "dense") return Layout::dense;
    if (name == "sparse") return Layout::sparse;
    fail(ErrorCode::bad_request, "the layout is dense or sparse, not \"{}\"", name);
}

void check_layout(const TensorType& type) {
    if (type.layout == Layout::sparse && !is_numeric(type.dtype)) {
        fail(ErrorCode::type_error, "only numbers can be sparse; a tensor of {} must be dense",
             to_string(type.dtype));
    }
}

std::string to_string(const TensorType& type) {
    return fmt::format("{}{}{}", type.layout == Layout::sparse ? "sparse " : "",
                       to_string(type.dtype), to_string(type.shape));
}

void DenseTensor::read_into(const Region& region, const Array& out) const {
    copy_elements(read(region), out);
}

Shape DenseTensor::grain() const { return row_major_grain(dtype(), shape()); }

Entries Entries::allocate(DType dtype, std::size_t rank, Index count) {
    return {Array::allocate(DType::int64, {static_cast<Index>(rank), count}),
            Array::allocate(dtype, {count})};
}

Entries Entries::slice(Index first, Index count) const {
    const Range entries{first, count, 1};
    return {coordinates.slice({{0, coordinates.shape()[0], 1}, entries}), values.slice({entries})};
}

namespace {

class ArrayTensor final : public DenseTensor {
public:
    explicit ArrayTensor(Array array)
        : DenseTensor(array.dtype(), array.shape()), array_(std::move(array)) {}

    bool is_materialized() const override { return true; }
    const Array* array() const override { return &array_; }
    Array read(const Region& region) const override { return array_.slice(region); }
    Shape grain() const override;

private:
    Array array_;
};

Shape ArrayTensor::grain() const {
    const Shape& strides = array_.strides();
    Axes order = all_axes(rank());
    std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
        return std::abs(strides[a]) > std::abs(strides[b]);
    });
    Shape in_memory;
    for (const std::size_t axis : order)
        in_memory.push_back(strides[axis] != 0 ? shape()[axis] : 1);
    const Shape run = row_major_grain(dtype(), in_memory);
    Shape grain(rank());
    for (std::size_t i = 0; i < rank(); ++i) grain[order[i]] = run[i];
    // A column that is broadcast along rows must not cut its consumers' boxes into squares.
    for (std::size_t axis = rank(); axis-- > 0;) {
        if (strides[axis] != 0 && shape()[axis] != 1) break;
        for (Index& extent : grain) extent = ceil_div(extent, std::max<Index>(shape()[axis], 1));
    }
    return grain;
}

}  // namespace

DensePtr array_tensor(Array array) { return std::make_shared<ArrayTensor>(std::move(array)); }

}  // namespace eindb
