#include "core/exec/dense/mapped.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/strings.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

class MappedTensor final : public DenseTensor {
public:
    MappedTensor(std::vector<DensePtr> operands, DType dtype, Mapping mapping, const Region& window)
        : DenseTensor(dtype, operands.front()->shape()),
          operands_(std::move(operands)),
          mapping_(std::move(mapping)),
          grain_(common_grain(operands_, window)),
          box_(box_elements(dtype)) {
        for (const DensePtr& operand : operands_) {
            box_ = std::min(box_, box_elements(operand->dtype()));
        }
    }

    Shape grain() const override { return grain_; }

    Array read(const Region& region) const override {
        const Grid parts = Grid::with_grain(shape_of(region), grain_, box_);
        if (parts.size() == 1) return compute(region);
        // An operand may be thousands of times as wide as the result.
        Array out = Array::allocate(dtype(), parts.shape());
        parallel_for(parts.size(), [&](Index number) {
            const Region part = parts.region(number);
            copy_elements(compute(subregion(region, part)), out.slice(part));
        });
        return out;
    }

private:
    Array compute(const Region& region) const {
        std::vector<Array> inputs;
        inputs.reserve(operands_.size());
        for (const DensePtr& operand : operands_) {
            inputs.push_back(operand->read(region).contiguous());
        }
        Array out = Array::allocate(dtype(), shape_of(region));
        mapping_(inputs, out);
        return out;
    }

    std::vector<DensePtr> operands_;
    Mapping mapping_;
    Shape grain_;
    Index box_;
};

}  // namespace

DensePtr mapped(std::vector<DensePtr> operands, DType dtype, Mapping mapping,
                const Region& window) {
    return std::make_shared<MappedTensor>(std::move(operands), dtype, std::move(mapping), window);
}

void copy_strings(std::span<const Array> operands, const Array& out) {
    const std::size_t from = item_size(operands[0].dtype());
    const std::size_t to = item_size(out.dtype());
    std::memset(out.mutable_data(), 0, out.size_bytes());
    for (Index i = 0, count = out.size(); i < count; ++i) {
        std::memcpy(out.mutable_data() + i * to, operands[0].data() + i * from, std::min(from, to));
    }
}

TensorPtr with_width(const TensorPtr& values, DType dtype) {
    if (values->dtype() == dtype) return values;
    if (try_element_count(values->shape()) == 0) {
        return array_tensor(Array::allocate(dtype, values->shape()));
    }
    return mapped({dense_view(values)}, dtype, copy_strings, whole(values->shape()));
}

DType narrowest_dtype(const TensorPtr& strings) {
    const DensePtr values = dense_view(strings);
    const DType own = values->dtype();
    const Grid grid = boxes(*values);
    std::atomic<DType> needed = DType::first_string;
    parallel_for(grid.size(), [&](Index number) {
        if (needed == own) return;
        const Array part = values->read(grid.region(number)).contiguous();
        std::size_t longest = 0;
        for (std::size_t at = 0, end = part.size_bytes(); at < end; at += item_size(own)) {
            longest = std::max(longest, string_at(part.data() + at, own).size());
        }
        const DType found = string_dtype(longest);
        for (DType seen = needed; seen < found && !needed.compare_exchange_weak(seen, found);) {
        }
    });
    return needed;
}

}  // namespace eindb::dense
