#pragma once

#include "core/tensor/tensor.h"

namespace eindb {

/// What `array_tensor` makes. Views of one are again arrays, and holding one is free.
class ArrayTensor final : public DenseTensor {
public:
    explicit ArrayTensor(Array array)
        : DenseTensor(array.dtype(), array.shape()), array_(std::move(array)) {}

    /// The array of `tensor` if it is an `ArrayTensor`, otherwise null.
    static const Array* array_of(const Tensor& tensor);

    Array read(const Region& region) const override { return array_.slice(region); }
    Shape grain() const override;

private:
    Array array_;
};

}  // namespace eindb
