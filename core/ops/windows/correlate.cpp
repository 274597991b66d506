#include "core/base/error.h"
#include "core/exec/dense/windows.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/ops/windows.h"

namespace eindb {
namespace {

/// `x` between zeros, one fewer on each side of each axis than the kernel's extent.
Expr with_margins(Expr x, const Shape& kernel) {
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        if (kernel[axis] == 1) continue;
        Shape margin = x.shape();
        margin[axis] = kernel[axis] - 1;
        const Expr zeros = full(margin, Scalar::zero(x.dtype()));
        x = concatenate({zeros, x, zeros}, axis);
    }
    return x;
}

class CorrelationNode final : public Node {
public:
    CorrelationNode(const Expr& x, const Expr& kernel, Shape shape)
        : Node({x.dtype(), std::move(shape)}, {x, kernel}) {}

    std::string describe() const override {
        return fmt::format("correlate with {}", to_string(inputs()[1].shape()));
    }
    bool rereads(std::size_t input) const override { return input == 1; }

    Region demand(std::size_t input, const Region& window) const override {
        const Region taps = whole(inputs()[1].shape());
        return input == 1 ? taps : dense::correlation_demand(window, taps);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::correlate(plan.dense(0), plan.dense(1));
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        if (input == 1) return correlate(inputs()[0], grad);
        const Expr& kernel = inputs()[1];
        return correlate(with_margins(grad, kernel.shape()), flip(kernel, all_axes(kernel.rank())));
    }
};

}  // namespace

Expr correlate(const Expr& x, const Expr& kernel) {
    Shape shape = x.shape();
    bool fits = kernel.rank() == x.rank();
    for (std::size_t axis = 0; fits && axis < shape.size(); ++axis) {
        const Index extent = kernel.shape()[axis];
        fits = extent >= 1 && extent <= shape[axis];
        shape[axis] -= extent - 1;
    }
    if (!fits) {
        fail(ErrorCode::shape_mismatch,
             "the kernel {} must have the rank of {}, fit within it, and not be empty",
             to_string(kernel.shape()), to_string(x.shape()));
    }
    if (shape.empty()) return x * kernel;

    const DType dtype = result_dtype({x, kernel});
    const auto of_reals = [&](const Expr& a, const Expr& b) {
        const DType working = is_inexact(dtype) ? DType::float64 : DType::int64;
        return make_node<CorrelationNode>(cast(with_layout(a, Layout::dense), working),
                                          cast(with_layout(b, Layout::dense), working), shape);
    };
    if (!is_complex(dtype)) return cast(of_reals(x, kernel), dtype);
    using op::real, op::imag;
    return cast(op::complex(of_reals(real(x), real(kernel)) - of_reals(imag(x), imag(kernel)),
                            of_reals(real(x), imag(kernel)) + of_reals(imag(x), real(kernel))),
                dtype);
}

}  // namespace eindb
