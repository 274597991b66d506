#include "core/exec/dense/fused.h"

#include <algorithm>
#include <utility>

#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Rows shorter than this are packed together, since a kernel call for each would cost more.
constexpr Index shortest_row = 128;

/// How many trailing axes of `array` make one run, whose elements are adjacent or all the same.
std::size_t run_axes(const Array& array) {
    const auto item = static_cast<Index>(item_size(array.dtype()));
    std::size_t adjacent = 0;
    std::size_t repeated = 0;
    Index expected = item;
    for (std::size_t seen = 0; seen < array.rank(); ++seen) {
        const Index extent = array.shape()[array.rank() - 1 - seen];
        const Index stride = array.strides()[array.rank() - 1 - seen];
        if (adjacent == seen && (extent == 1 || stride == expected)) ++adjacent;
        if (repeated == seen && (extent == 1 || stride == 0)) ++repeated;
        expected *= extent;
    }
    return std::max(adjacent, repeated);
}

Index trailing_count(const Shape& shape, std::size_t axes) {
    Index count = 1;
    for (std::size_t i = shape.size() - axes; i < shape.size(); ++i) count *= shape[i];
    return count;
}

bool has_long_runs(const Array& array) {
    const std::size_t axes = run_axes(array);
    return axes == array.rank() || trailing_count(array.shape(), axes) >= shortest_row;
}

class FusedTensor final : public DenseTensor {
public:
    FusedTensor(std::vector<DensePtr> operands, std::vector<Instruction> instructions,
                const Region& window, Index fan_in)
        : DenseTensor(instructions.back().dtype, operands.front()->shape()),
          operands_(std::move(operands)),
          loop_(operands_.size(), std::move(instructions)),
          grain_(common_grain(operands_, window)),
          box_(box_elements(dtype())) {
        for (const DensePtr& operand : operands_) {
            box_ = std::min(box_, box_elements(operand->dtype()));
        }
        const Index turn = 2 * settings().block_bytes / std::max<Index>(fan_in, 1);
        if (turn >= 2 * element_count(grain_)) box_ = std::min(box_, turn);
    }

    Shape grain() const override { return grain_; }

    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        if (out.size() <= box_) return compute(region, out);
        // Wider operands have smaller blocks, which only boxes of their own size can borrow.
        const Grid parts = Grid::with_grain(out.shape(), grain_, box_);
        counted_parallel_for(parts.size(), [&](Index number) {
            const Region part = parts.region(number);
            compute(subregion(region, part), out.slice(part));
        });
    }

private:
    void compute(const Region& region, const Array& out) const {
        if (!has_long_runs(out)) {
            const Array packed = Array::allocate(dtype(), out.shape());
            compute(region, packed);
            return copy_elements(packed, out);
        }
        std::vector<Array> inputs;
        inputs.reserve(operands_.size());
        std::size_t axes = run_axes(out);
        for (const DensePtr& operand : operands_) {
            Array values = operand->read(region);
            inputs.push_back(has_long_runs(values) ? std::move(values) : values.contiguous());
            axes = std::min(axes, run_axes(inputs.back()));
        }
        loop_.run(inputs, out, out.rank() - axes);
    }

    std::vector<DensePtr> operands_;
    FusedLoop loop_;
    Shape grain_;
    Index box_;
};

}  // namespace

DensePtr fuse(std::vector<DensePtr> operands, std::vector<Instruction> instructions,
              const Region& window, Index fan_in) {
    return std::make_shared<FusedTensor>(std::move(operands), std::move(instructions), window,
                                         fan_in);
}

}  // namespace eindb::dense
