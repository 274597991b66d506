#include "core/tensor/view.h"

#include <algorithm>

#include "core/tensor/grain.h"

namespace eindb {
namespace {

/// Arranges `values`, which are the elements of `map.input_region(region)`, as that region.
Array arrange(const Array& values, const IndexMap& map, const Region& region) {
    const std::byte* first = values.data();
    Shape strides(region.size(), 0);
    for (std::size_t axis = 0; axis < map.input_axes.size(); ++axis) {
        const IndexMap::InputAxis& source = map.input_axes[axis];
        if (!source.follows) continue;
        const Index stride = values.strides()[axis];
        strides[*source.follows] = source.step > 0 ? stride : -stride;
        if (source.step < 0) first += (values.shape()[axis] - 1) * stride;
    }
    return {values.dtype(), shape_of(region), std::move(strides), first, values.owner()};
}

class ViewTensor final : public DenseTensor {
public:
    ViewTensor(DensePtr input, IndexMap map)
        : DenseTensor(input->dtype(), map.shape), input_(std::move(input)), map_(std::move(map)) {}

    Array read(const Region& region) const override {
        return arrange(input_->read(map_.input_region(region)), map_, region);
    }

    Shape grain() const override {
        const Shape wanted = input_->grain();
        Shape grain(rank(), 1);
        for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
            if (const auto follows = map_.input_axes[axis].follows) {
                grain[*follows] = std::clamp<Index>(shape()[*follows], 1, wanted[axis]);
            }
        }
        // A short run is wanted only to spread the cost of a read, which repeats do as well.
        if (map_.repeats() && !map_.reorders() &&
            wanted == row_major_grain(dtype(), input_->shape())) {
            const Shape run = row_major_grain(dtype(), shape());
            for (std::size_t axis = 0; axis < rank(); ++axis)
                grain[axis] = std::min(grain[axis], run[axis]);
        }
        return grain;
    }

private:
    DensePtr input_;
    IndexMap map_;
};

}  // namespace

DensePtr strided_view(const DensePtr& tensor, const IndexMap& map) {
    if (const Array* array = tensor->array()) {
        const Region all = whole(map.shape);
        return array_tensor(arrange(array->slice(map.input_region(all)), map, all));
    }
    if (map == IndexMap::identity(tensor->shape())) return tensor;
    return std::make_shared<ViewTensor>(tensor, map);
}

}  // namespace eindb
