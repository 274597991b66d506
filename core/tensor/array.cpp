#include "core/tensor/array.h"

#include <cstring>
#include <utility>

namespace eindb {

Array::Array(DType dtype, Shape shape, Shape strides, const std::byte* data,
             std::shared_ptr<const void> owner)
    : dtype_(dtype),
      shape_(std::move(shape)),
      strides_(std::move(strides)),
      data_(data),
      owner_(std::move(owner)) {}

Array Array::allocate(DType dtype, Shape shape) {
    const Buffer buffer = allocate_buffer(byte_count(dtype, shape));
    return over(dtype, std::move(shape), buffer);
}

Array Array::zeros(DType dtype, Shape shape) {
    Array array = allocate(dtype, std::move(shape));
    std::memset(array.mutable_data(), 0, array.size_bytes());
    return array;
}

Array Array::over(DType dtype, Shape shape, const Buffer& buffer) {
    Shape strides = row_major_strides(shape, static_cast<Index>(item_size(dtype)));
    return {dtype, std::move(shape), std::move(strides), buffer.get(), buffer};
}

Array Array::copy_of(DType dtype, Shape shape, const void* elements) {
    Array array = allocate(dtype, std::move(shape));
    if (array.size() != 0) std::memcpy(array.mutable_data(), elements, array.size_bytes());
    return array;
}

Array Array::filled(const Scalar& value, Shape shape) {
    const auto element = std::make_shared<const Scalar>(value);
    Shape strides(shape.size(), 0);
    return {value.dtype(), std::move(shape), std::move(strides), element->bytes(), element};
}

Scalar Array::at(const Coordinate& coordinate) const {
    const std::byte* element = data_;
    for (std::size_t axis = 0; axis < rank(); ++axis) element += coordinate[axis] * strides_[axis];
    return Scalar::load(dtype_, element);
}

bool Array::is_contiguous() const {
    auto expected = static_cast<Index>(item_size(dtype_));
    for (std::size_t axis = rank(); axis-- > 0;) {
        if (shape_[axis] != 1 && strides_[axis] != expected) return try_element_count(shape_) == 0;
        if (__builtin_mul_overflow(expected, shape_[axis], &expected)) expected = 0;
    }
    return true;
}

Array Array::contiguous() const {
    if (is_contiguous()) return *this;
    Array copy = allocate(dtype_, shape_);
    copy_elements(*this, copy);
    return copy;
}

Array Array::slice(const Region& region) const {
    Array view = *this;
    const bool empty = is_empty(region);
    for (std::size_t axis = 0; axis < rank(); ++axis) {
        if (!empty) view.data_ += region[axis].start * strides_[axis];
        if (region[axis].count > 1) view.strides_[axis] *= region[axis].step;
        view.shape_[axis] = region[axis].count;
    }
    return view;
}

Array Array::transposed(const Axes& permutation) const {
    Array view = *this;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
        view.shape_[axis] = shape_[permutation[axis]];
        view.strides_[axis] = strides_[permutation[axis]];
    }
    return view;
}

Array Array::broadcast_to(const Shape& shape) const {
    Shape strides(shape.size(), 0);
    const std::size_t lead = shape.size() - rank();
    for (std::size_t axis = 0; axis < rank(); ++axis) {
        if (shape_[axis] == shape[lead + axis]) strides[lead + axis] = strides_[axis];
    }
    return {dtype_, shape, std::move(strides), data_, owner_};
}

Array Array::reshaped(Shape shape) const {
    Array view = contiguous();
    view.strides_ = row_major_strides(shape, static_cast<Index>(item_size(dtype_)));
    view.shape_ = std::move(shape);
    return view;
}

}  // namespace eindb
