// Builds the nodes for an entry of the tables: casts, broadcasts, and the kernel's own.

#include <algorithm>

#include "core/base/error.h"
#include "core/kernels/table.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/strings.h"
#include "core/ops/times.h"

namespace eindb {
namespace {

class FunctionNode final : public ElementwiseNode {
public:
    FunctionNode(const ElementwiseOp& op, Kernel kernel, DType dtype, const Operands& operands)
        : ElementwiseNode(kernel, dtype, op.unfilled, operands), op_(&op) {}

    const ElementwiseOp& op() const { return *op_; }

    std::string describe() const override { return std::string(op_->name); }
    int cost() const override { return op_->cost; }

    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override {
        const GradientRule rule = op_->gradients[input];
        if (rule == nullptr) return std::nullopt;
        if (!is_complex(self.dtype())) return rule({inputs(), self, grad});
        // A real loss follows the conjugate of a complex derivative.
        const Expr conjugate = op::conj(grad);
        return op::conj(rule({inputs(), self, conjugate}));
    }

private:
    const ElementwiseOp* op_;
};

[[noreturn]] void refuse_dtypes(const ElementwiseOp& op, const Operands& operands,
                                bool has_logical_form = false) {
    std::string dtypes;
    for (const Expr& operand : operands) {
        dtypes.append(dtypes.empty() ? "" : " and ").append(to_string(operand.dtype()));
    }
    fail(ErrorCode::type_error, "{} is not defined for {}{}", op.name, dtypes,
         has_logical_form ? "; cast to a number first, or use ~ and ^" : "");
}

Kernel choose_kernel(const ElementwiseOp& op, const Operands& operands, const Typing& typing) {
    const DType first = typing.operands.front();
    const DType last = typing.operands.back();
    if (is_half(last)) {
        const std::string name = fmt::format("{} {}", to_string(last), op.name);
        if (const Kernel own = find_kernel(name, compute_dtype(last))) return own;
    }
    const Kernel kernel = is_integer(first) && first != last
                              ? find_kernel(std::string("mixed ").append(op.name), first)
                              : op.kernel_for(compute_dtype(last));
    if (kernel == nullptr) refuse_dtypes(op, operands, last == DType::boolean);
    return kernel;
}

Expr apply_to_times_or_strings(const ElementwiseOp& op, const Operands& operands) {
    const auto has_times = [](const Expr& x) { return is_time(x.dtype()); };
    std::optional<Expr> result = std::ranges::any_of(operands, has_times)
                                     ? apply_to_times(op, operands)
                                     : apply_to_strings(op, operands);
    if (!result) refuse_dtypes(op, operands);
    return *std::move(result);
}

/// `x` as the kernel takes it: rounded to `dtype`, and only then widened if that is a half type.
Expr kernel_operand(const Expr& x, DType dtype, bool wraps) {
    if (!x.is_weak()) return cast(cast(x, dtype), compute_dtype(dtype));
    const Scalar value = *constant_value(x);
    if (is_integer(dtype) && !wraps && !holds_integer(dtype, value)) {
        fail(ErrorCode::type_error,
             "the Python integer {} is out of range for {}; cast the tensor to a wider dtype",
             to_string(value), to_string(dtype));
    }
    return full({}, value.cast(dtype).cast(compute_dtype(dtype)));
}

}  // namespace

std::size_t ElementwiseOp::arity() const { return std::ranges::count(signature, ',') + 1; }

Kernel ElementwiseOp::kernel_for(DType dtype) const {
    return find_kernel(kernel.empty() ? name : kernel, dtype);
}

Expr ElementwiseOp::apply(const Operands& operands) const {
    ensure(operands.size() == arity(), "an operation gets as many operands as it takes");
    if (!std::ranges::all_of(operands, is_numeric, &Expr::dtype)) {
        return apply_to_times_or_strings(*this, operands);
    }
    if (special_case != nullptr) {
        if (std::optional<Expr> special = special_case(operands)) return *std::move(special);
    }
    const Typing dtypes = typing(operands);
    const Kernel chosen = choose_kernel(*this, operands, dtypes);

    Shape shape;
    for (const Expr& operand : operands) shape = broadcast_shapes(shape, operand.shape());
    Operands inputs;
    inputs.reserve(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Expr operand = kernel_operand(operands[i], dtypes.operands[i], dtypes.wraps);
        inputs.push_back(broadcast_operand(operand, shape));
    }
    const DType working = compute_dtype(dtypes.result);
    return cast(make_node<FunctionNode>(*this, chosen, working, inputs), dtypes.result);
}

const Operands* ElementwiseOp::operands_of(const Expr& x) const {
    const auto* node = pending_as<FunctionNode>(x);
    return node != nullptr && &node->op() == this ? &node->inputs() : nullptr;
}

Expr where(const Expr& condition, const Expr& then, const Expr& otherwise) {
    return op::where(condition, then, otherwise);
}

Expr operator-(const Expr& x) { return op::negative(x); }
Expr operator+(const Expr& a, const Expr& b) { return op::add(a, b); }
Expr operator-(const Expr& a, const Expr& b) { return op::sub(a, b); }
Expr operator*(const Expr& a, const Expr& b) { return op::mul(a, b); }
Expr operator/(const Expr& a, const Expr& b) { return op::div(a, b); }

}  // namespace eindb
