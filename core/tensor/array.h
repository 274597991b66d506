#pragma once

#include <cstddef>
#include <memory>

#include "core/base/region.h"
#include "core/base/scalar.h"
#include "core/memory/reservation.h"

namespace eindb {

/// Elements in memory, seen through strides. Copies and views share the elements and keep them
/// alive. Only whoever allocated an array writes to it, and only before handing it on.
class Array {
public:
    Array() = default;
    /// `strides` are in bytes, and may be zero or negative.
    Array(DType dtype, Shape shape, Shape strides, const std::byte* data,
          std::shared_ptr<const void> owner);

    /// These four are contiguous.
    static Array allocate(DType dtype, Shape shape);
    static Array zeros(DType dtype, Shape shape);
    static Array over(DType dtype, Shape shape, const Buffer& buffer);
    static Array copy_of(DType dtype, Shape shape, const void* elements);

    /// `value` everywhere, taking the memory of one element.
    static Array filled(const Scalar& value, Shape shape);

    DType dtype() const { return dtype_; }
    const Shape& shape() const { return shape_; }
    const Shape& strides() const { return strides_; }
    const std::shared_ptr<const void>& owner() const { return owner_; }
    std::size_t rank() const { return shape_.size(); }
    Index size() const { return element_count(shape_); }
    std::size_t size_bytes() const { return static_cast<std::size_t>(size()) * item_size(dtype_); }

    template <class T = std::byte>
    const T* data() const {
        return reinterpret_cast<const T*>(data_);
    }
    template <class T = std::byte>
    T* mutable_data() const {
        return const_cast<T*>(data<T>());
    }

    Scalar at(const Coordinate& coordinate) const;
    /// The first element.
    Scalar item() const { return Scalar::load(dtype_, data_); }

    /// Whether the elements lie in row-major order without gaps.
    bool is_contiguous() const;
    /// This array if it is contiguous, otherwise a copy that is.
    Array contiguous() const;

    /// Views. `reshaped` first makes the array contiguous.
    Array slice(const Region& region) const;
    Array transposed(const Axes& permutation) const;
    Array broadcast_to(const Shape& shape) const;
    Array reshaped(Shape shape) const;
    /// The same bytes as another dtype of the same size.
    Array viewed_as(DType dtype) const { return {dtype, shape_, strides_, data_, owner_}; }

private:
    DType dtype_ = DType::boolean;
    Shape shape_;
    Shape strides_;
    const std::byte* data_ = nullptr;
    std::shared_ptr<const void> owner_;
};

/// Copies between arrays of one dtype and shape, whatever their strides. They must not overlap.
void copy_elements(const Array& from, const Array& to);

}  // namespace eindb
