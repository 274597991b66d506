#include "core/exec/dense/operations.h"

namespace eindb::dense {
namespace {

class EmbeddedTensor final : public DenseTensor {
public:
    EmbeddedTensor(DensePtr values, Region region, Shape shape)
        : DenseTensor(values->dtype(), std::move(shape)),
          values_(std::move(values)),
          region_(std::move(region)) {}

    Array read(const Region& region) const override {
        const auto common = intersection(region, region_);
        if (!common) return Array::filled(Scalar::zero(dtype()), shape_of(region));
        Array values = values_->read(relative_to(region_, *common));
        if (values.shape() == shape_of(region)) return values;
        Array out = Array::zeros(dtype(), shape_of(region));
        copy_elements(values, out.slice(relative_to(region, *common)));
        return out;
    }

    Shape grain() const override { return values_->grain(); }

private:
    DensePtr values_;
    Region region_;
};

}  // namespace

DensePtr embed(DensePtr values, const Region& region, const Shape& shape) {
    return std::make_shared<EmbeddedTensor>(std::move(values), region, shape);
}

}  // namespace eindb::dense
