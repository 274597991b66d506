#include "core/ops/products/product.h"

#include <algorithm>
#include <limits>

#include "core/exec/dense/product.h"
#include "core/exec/sparse/operations.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class ProductNode final : public Node {
public:
    ProductNode(const Expr& a, const Expr& b, const ProductAxes& axes, TensorType type)
        : Node(std::move(type), {a, b}), axes_(axes) {}

    std::string describe() const override { return "contract"; }

    TensorPtr lower(const Lowering& plan) const override {
        if (std::ranges::any_of(inputs(), &Expr::is_sparse)) {
            return sparse::product(plan.input(0), plan.input(1), axes_, type().layout);
        }
        return dense::product(plan.dense(0), plan.dense(1), axes_, plan.window());
    }

    Region demand(std::size_t input, const Region& window) const override {
        const auto needed = ProductParts<Region>::of_result(window, whole(extents().inner), axes_);
        return input == 0 ? needed.a() : needed.b();
    }

    /// An operand is read once for each tile that the other side's free axes are cut into.
    bool rereads(std::size_t input) const override {
        const auto size = [](const Shape& shape) {
            return try_element_count(shape).value_or(std::numeric_limits<Index>::max());
        };
        const ProductParts<Shape> parts = extents();
        const Index own = size(input == 0 ? parts.left : parts.right);
        const Index other = size(input == 0 ? parts.right : parts.left);
        return other > 256 || (own <= dense::skinny_extent && other > own);
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        const auto [batch, left, inner, right] = axes_;
        const Expr& other = inputs()[1 - input];
        const bool stays_sparse =
            inputs()[input].is_sparse() && (grad.is_sparse() || other.is_sparse());
        const Layout layout = stays_sparse ? Layout::sparse : Layout::dense;
        if (input == 0)
            return product(grad, adjoint(other, batch, inner), {batch, left, right, inner}, layout);
        return product(adjoint(other, batch, left), grad, {batch, inner, left, right}, layout);
    }

private:
    ProductParts<Shape> extents() const {
        return ProductParts<Shape>::of_operands(inputs()[0].shape(), inputs()[1].shape(), axes_);
    }

    ProductAxes axes_;
};

}  // namespace

Expr adjoint(const Expr& x, std::size_t batch, std::size_t rows) {
    Axes order = all_axes(x.rank());
    const auto first = order.begin() + static_cast<Index>(batch);
    std::rotate(first, first + static_cast<Index>(rows), order.end());
    return transpose(is_complex(x.dtype()) ? op::conj(x) : x, order);
}

Expr product(const Expr& a, const Expr& b, const ProductAxes& axes, Layout layout) {
    Shape shape = ProductParts<Shape>::of_operands(a.shape(), b.shape(), axes).result();
    if (shape.empty()) layout = Layout::dense;
    return make_node<ProductNode>(a, b, axes, TensorType{a.dtype(), std::move(shape), layout});
}

}  // namespace eindb
