#include "core/ops/generate/generated.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/node.h"

namespace eindb {
namespace {

class GeneratedTensor final : public DenseTensor {
public:
    GeneratedTensor(const TensorType& type, Generator generator)
        : DenseTensor(type.dtype, type.shape),
          strides_(row_major_strides(type.shape)),
          generator_(std::move(generator)) {}

    Array read(const Region& region) const override {
        const Array out = Array::allocate(dtype(), shape_of(region));

        // Trailing axes whose positions are evenly spaced make one run.
        Range run{.count = 1};
        std::size_t outer = rank();
        for (; outer > 0; --outer) {
            const Range& range = region[outer - 1];
            if (range.count == 1) continue;
            const Index step = range.step * strides_[outer - 1];
            if (run.count == 1) run.step = step;
            if (step != run.step * run.count) break;
            run.count *= range.count;
        }

        Shape runs = out.shape();
        std::fill(runs.begin() + static_cast<Index>(outer), runs.end(), 1);
        Coordinate corner(rank());
        std::byte* next = out.mutable_data();
        do {
            run.start = 0;
            for (std::size_t axis = 0; axis < rank(); ++axis) {
                run.start += region[axis].at(corner[axis]) * strides_[axis];
            }
            generator_(run, next);
            next += static_cast<std::size_t>(run.count) * item_size(dtype());
        } while (advance(corner, runs));
        return out;
    }

private:
    Shape strides_;
    Generator generator_;
};

class Generated final : public Node {
public:
    Generated(std::string description, TensorType type, int cost, Generator generator)
        : Node(std::move(type), {}),
          description_(std::move(description)),
          cost_(cost),
          generator_(std::move(generator)) {}

    std::string describe() const override { return description_; }
    int cost() const override { return cost_; }

    TensorPtr lower(const Lowering& /*plan*/) const override {
        return std::make_shared<GeneratedTensor>(type(), generator_);
    }

private:
    std::string description_;
    int cost_;
    Generator generator_;
};

}  // namespace

Expr generated(std::string description, DType dtype, Shape shape, int cost, Generator generator) {
    validate_shape(shape);
    if (!try_element_count(shape)) {
        fail(ErrorCode::too_large, "the shape {} has 2^63 elements or more", to_string(shape));
    }
    return make_node<Generated>(std::move(description), TensorType{dtype, std::move(shape)}, cost,
                                std::move(generator));
}

}  // namespace eindb
