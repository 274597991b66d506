#include <algorithm>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/assign.h"
#include "core/ops/view.h"
#include "core/sparse/operations.h"

namespace eindb {
namespace {

Shape without_last(const Shape& shape) { return {shape.begin(), shape.end() - 1}; }

/// The square of the input whose diagonal is `region`.
Region square_around(Region region) {
    region.push_back(region.back());
    return region;
}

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

/// The diagonal of the last two axes, which are square.
class DiagonalNode final : public Node {
public:
    explicit DiagonalNode(const Expr& x)
        : Node({x.dtype(), without_last(x.shape()), x.layout()}, {x}) {}

    std::string describe() const override { return "diagonal"; }
    int cost() const override { return 16; }

    Region demand(std::size_t /*input*/, const Region& window) const override {
        return square_around(window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        if (inputs()[0].is_sparse()) return sparse::diagonal(plan.sparse(0));
        return std::make_shared<DiagonalTensor>(plan.dense(0));
    }

    /// In the flattened square, the diagonal is a slice.
    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        Shape flat = grad.shape();
        Region region = whole(flat);
        region.back().step = flat.back() + 1;
        flat.back() = checked_multiply(flat.back(), flat.back());
        return reshape(embed(grad, region, flat), inputs()[0].shape());
    }
};

}  // namespace

Expr diagonal(const Expr& x, Index offset, std::size_t axis1, std::size_t axis2) {
    if (axis1 == axis2)
        fail(ErrorCode::bad_request, "a diagonal needs two different axes, not {} twice", axis1);
    const Index rows = x.shape()[axis1];
    const Index columns = x.shape()[axis2];
    offset = std::clamp(offset, -rows, columns);
    const Index first_row = std::max<Index>(-offset, 0);
    const Index first_column = std::max<Index>(offset, 0);
    const Index length = std::min(rows - first_row, columns - first_column);

    Axes order = all_axes(x.rank());
    std::erase_if(order, [&](std::size_t axis) { return axis == axis1 || axis == axis2; });
    order.insert(order.end(), {axis1, axis2});
    const Expr square = narrow(narrow(x, axis1, first_row, length), axis2, first_column, length);
    return make_node<DiagonalNode>(transpose(square, order));
}

}  // namespace eindb
