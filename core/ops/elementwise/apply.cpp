// Builds the nodes for an entry of the tables: casts, broadcasts, and the kernel's own.

#include <unordered_map>

#include "core/base/error.h"
#include "core/kernels/table.h"
#include "core/ops/elementwise/operation.h"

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
        if (input >= op_->gradients.size()) return std::nullopt;
        const GradientRule rule = op_->gradients[input];
        if (!is_complex(self.dtype())) return rule({inputs(), self, grad});
        // A real loss follows the conjugate of a complex derivative.
        const Expr conjugate = elementwise("conj", {grad});
        return elementwise("conj", {rule({inputs(), self, conjugate})});
    }

private:
    const ElementwiseOp* op_;
};

const ElementwiseOp& find_elementwise(std::string_view name) {
    static const auto by_name = [] {
        std::unordered_map<std::string_view, const ElementwiseOp*> ops;
        for (const auto table : {arithmetic_ops, logical_ops, piecewise_ops, transcendental_ops}) {
            for (const ElementwiseOp& op : table()) {
                ops.emplace(op.name, &op);
                for (const std::string& alias : op.aliases) ops.emplace(alias, &op);
            }
        }
        return ops;
    }();
    const auto found = by_name.find(name);
    ensure(found != by_name.end(), "the elementwise operation exists");
    return *found->second;
}

[[noreturn]] void refuse_dtypes(const ElementwiseOp& op, const Operands& operands, DType common) {
    std::string dtypes;
    for (const Expr& operand : operands) {
        dtypes.append(dtypes.empty() ? "" : " and ").append(to_string(operand.dtype()));
    }
    const bool has_logical_form = common == DType::boolean;
    fail(ErrorCode::type_error, "{} is not defined for {}{}", op.name, dtypes,
         has_logical_form ? "; cast to a number first, or use ~ and ^" : "");
}

Kernel choose_kernel(const ElementwiseOp& op, const Operands& operands, const Typing& typing) {
    const std::string_view name = op.kernel.empty() ? op.name : op.kernel;
    const DType first = typing.operands.front();
    const DType last = typing.operands.back();
    const Kernel kernel = is_integer(first) && first != last
                              ? find_kernel(std::string("mixed ").append(name), first)
                              : find_kernel(name, compute_dtype(last));
    if (kernel == nullptr) refuse_dtypes(op, operands, last);
    return kernel;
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

Expr apply_elementwise(const ElementwiseOp& op, const Operands& operands) {
    ensure(operands.size() == op.arity(), "an operation gets as many operands as it takes");
    if (op.shortcut != nullptr) {
        if (std::optional<Expr> simpler = op.shortcut(operands)) return *std::move(simpler);
    }
    const Typing typing = op.typing(operands);
    const Kernel kernel = choose_kernel(op, operands, typing);

    Shape shape;
    for (const Expr& operand : operands) shape = broadcast_shapes(shape, operand.shape());
    Operands inputs;
    inputs.reserve(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Expr operand = kernel_operand(operands[i], typing.operands[i], typing.wraps);
        inputs.push_back(broadcast_operand(operand, shape));
    }
    const Expr computed = make_node<FunctionNode>(op, kernel, compute_dtype(typing.result), inputs);
    return cast(computed, typing.result);
}

Expr elementwise(std::string_view name, const std::vector<Expr>& operands) {
    return apply_elementwise(find_elementwise(name), operands);
}

bool is_result_of(const Expr& x, std::string_view name) {
    const auto* node = node_as<FunctionNode>(x);
    return node != nullptr && node->op().name == name;
}

Expr where(const Expr& condition, const Expr& then, const Expr& otherwise) {
    return elementwise("where", {condition, then, otherwise});
}

Expr operator-(const Expr& x) { return elementwise("negative", {x}); }
Expr operator+(const Expr& a, const Expr& b) { return elementwise("add", {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return elementwise("sub", {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return elementwise("mul", {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return elementwise("div", {a, b}); }

}  // namespace eindb
