#include "core/exec/dense/generated.h"

#include <algorithm>

namespace eindb::dense {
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

}  // namespace

DensePtr generated(const TensorType& type, Generator generator) {
    return std::make_shared<GeneratedTensor>(type, std::move(generator));
}

void write_positions(const Range& positions, void* out) {
    const Range run = positions;
    auto* values = static_cast<Index*>(out);
    for (Index i = 0; i < run.count; ++i) values[i] = run.at(i);
}

}  // namespace eindb::dense
