#include <array>

#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"

namespace eindb {
namespace {

class CastNode final : public ElementwiseNode {
public:
    CastNode(std::string_view verb, Kernel kernel, const Expr& x, DType dtype)
        : ElementwiseNode(kernel, dtype, Unfilled::computed, {x}), verb_(verb) {}

    std::string describe() const override {
        return std::string(verb_).append(" to ").append(to_string(type().dtype));
    }
    int cost() const override { return 1; }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return cast(grad, inputs()[0].dtype());
    }

private:
    std::string_view verb_;
};

}  // namespace

Expr cast(const Expr& x, DType dtype) {
    if (x.dtype() == dtype && !x.is_weak()) return x;
    // A constant such as `zeros(3)` may be the target of a gradient, and must stay in the graph.
    const bool passes_gradient = !x.is_weak() && is_inexact(x.dtype()) && is_inexact(dtype);
    if (const auto value = constant_value(x); value && !passes_gradient) {
        return full(x.shape(), value->cast(dtype));
    }
    return make_node<CastNode>("cast", cast_kernel(x.dtype(), dtype), x, dtype);
}

Expr convert(const Expr& x, DType dtype) {
    if (promote(x.dtype(), dtype) == dtype) return cast(x, dtype);
    const Kernel kernel = convert_kernel(x.dtype(), dtype);
    if (!x.is_weak()) return make_node<CastNode>("convert", kernel, x, dtype);

    const Scalar value = *constant_value(x);
    const void* operand = value.bytes();
    alignas(8) std::array<std::byte, max_item_size> converted{};
    kernel(&operand, converted.data(), 1);
    return full({}, Scalar::load(dtype, converted.data()));
}

}  // namespace eindb
