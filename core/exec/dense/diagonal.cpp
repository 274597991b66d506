#include <algorithm>

#include "core/exec/dense/operations.h"

namespace eindb::dense {
namespace {

Shape without_last(const Shape& shape) { return {shape.begin(), shape.end() - 1}; }

class DiagonalTensor final : public DenseTensor {
public:
    explicit DiagonalTensor(DensePtr input)
        : DenseTensor(input->dtype(), without_last(input->shape())), input_(std::move(input)) {}

    /// Reads small squares along the diagonal: one for each element would be slow, and one for all
    /// of them would be quadratic.
    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        const Index length = region.back().count;
        const Index side = out.size() / length > 64 ? 1 : 16;
        Region part = whole(out.shape());
        for (Index done = 0; done < length; done += side) {
            part.back() = {done, std::min(side, length - done), 1};
            const Array square = input_->read(square_around(subregion(region, part)));
            Shape strides = without_last(square.strides());
            strides.back() += square.strides().back();
            copy_elements({dtype(), shape_of(part), strides, square.data(), nullptr},
                          out.slice(part));
        }
        return out;
    }

private:
    DensePtr input_;
};

}  // namespace

Region square_around(Region region) {
    region.push_back(region.back());
    return region;
}

DensePtr diagonal(DensePtr x) { return std::make_shared<DiagonalTensor>(std::move(x)); }

}  // namespace eindb::dense
