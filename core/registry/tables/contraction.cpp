#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/products.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

/// Products turn a Python number into a tensor first, as NumPy's do, so it is not weak.
Expr factor_of(const Value& value) {
    const Expr x = value.to_tensor();
    return cast(x, x.dtype());
}

/// Whether a lone argument is the list of operands, rather than one operand written as a list.
bool lists_operands(std::string_view notation, const Value& argument) {
    const auto* list = argument.get<List>();
    if (list == nullptr) return false;
    return notation.find(',') != std::string_view::npos ||
           (list->items->size() == 1 && list->items->front().get<Expr>() != nullptr);
}

std::string letters_of(const Value& labels) {
    constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    std::string text;
    for (const Value& label : labels.to_list()) {
        if (label.get<Ellipsis>() != nullptr) {
            text += "...";
        } else if (const Index number = label.to_index();
                   number >= 0 && number < std::ssize(letters)) {
            text += letters[static_cast<std::size_t>(number)];
        } else {
            fail(ErrorCode::bad_request, "the label {} is not from 0 to 51", number);
        }
    }
    return text;
}

/// Removes the notation from the arguments. It comes first, or second in `x.einsum("ij->j")`, or as
/// a list of numbers after each operand in `einsum(a, [0, 1], b, [1], [0])`.
std::string take_notation(std::vector<Value>& arguments) {
    const bool is_later = arguments.size() > 1 && arguments[0].get<Expr>() != nullptr;
    if (!is_later || arguments[1].get<List>() == nullptr) {
        const auto place = arguments.begin() + (is_later ? 1 : 0);
        std::string notation = place->to_text();
        arguments.erase(place);
        return notation;
    }
    std::string notation;
    std::vector<Value> operands;
    for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
        operands.push_back(arguments[i]);
        notation += (i > 0 ? "," : "") + letters_of(arguments[i + 1]);
    }
    if (arguments.size() % 2 == 1) notation += "->" + letters_of(arguments.back());
    arguments = std::move(operands);
    return notation;
}

Value run_einsum(const Call& call) {
    std::vector<Value> arguments = call["operands"].to_list();
    arguments.insert(arguments.begin(), call["subscripts"]);
    const std::string notation = take_notation(arguments);

    if (!call["tensors"].is_none()) {
        if (!arguments.empty()) fail(ErrorCode::type_error, "the operands are given twice");
        arguments = call["tensors"].to_list();
    } else if (arguments.size() == 1 && lists_operands(notation, arguments[0])) {
        arguments = std::vector<Value>(arguments[0].to_list());
    }
    const std::optional<DType> dtype = call.dtype();
    std::vector<Expr> operands;
    operands.reserve(arguments.size());
    for (const Value& argument : arguments) {
        operands.push_back(dtype ? argument.to_tensor(*dtype) : factor_of(argument));
    }
    return einsum(notation, operands);
}

Value run_tensordot(const Call& call) {
    const Expr a = factor_of(call["a"]);
    const Expr b = factor_of(call["b"]);
    if (const auto* pair = call["axes"].get<List>()) {
        if (pair->items->size() != 2) {
            fail(ErrorCode::bad_request, "axes must be a count, or a pair: a's axes and b's");
        }
        return tensordot(a, b, normalize_axes(pair->items->front().to_indices(), a.rank()),
                         normalize_axes(pair->items->back().to_indices(), b.rank()));
    }
    const Index count = call["axes"].to_index();
    if (count < 0 || count > std::ssize(a.shape()) || count > std::ssize(b.shape())) {
        fail(ErrorCode::shape_mismatch, "cannot contract {} axes of {} and {}", count,
             to_string(a.type()), to_string(b.type()));
    }
    const Axes leading = all_axes(static_cast<std::size_t>(count));
    Axes trailing = leading;
    for (std::size_t& axis : trailing) axis += a.rank() - leading.size();
    return tensordot(a, b, trailing, leading);
}

Value run_outer(const Call& call) {
    const Expr a = factor_of(call["a"]);
    const Expr b = factor_of(call["b"]);
    // A number stays one until the end, so that it does not make the result dense.
    const auto flat = [](const Expr& x) { return x.rank() == 0 ? x : flatten(x); };
    return reshape(tensordot(flat(a), flat(b), {}, {}),
                   {element_count(a.shape()), element_count(b.shape())});
}

}  // namespace

Family contraction_family() {
    return {
        "Linear algebra",
        {
            {.name = "einsum",
             .signature = "subscripts|f, *operands, tensors=None, dtype=None, optimize=True",
             .summary = "Sums of products in NumPy's notation, of a list or of separate operands, "
                        "in the cheapest order found.",
             .differentiable = true,
             .run = run_einsum},
            {.name = "matmul",
             .signature = "a|x1, b|x2|other",
             .summary = "The matrix product `a @ b`, broadcast over leading axes.",
             .differentiable = true,
             .run = [](const Call& call) { return matmul(call.tensor("a"), call.tensor("b")); }},
            {.name = "dot",
             .signature = "a, b",
             .summary = "Sums products over a's last axis and b's last but one.",
             .differentiable = true,
             .run =
                 [](const Call& call) { return dot(factor_of(call["a"]), factor_of(call["b"])); }},
            {.name = "tensordot",
             .signature = "a, b, axes=2",
             .summary = "Sums products over a's last and b's first axes, or over a pair of lists "
                        "of axes.",
             .differentiable = true,
             .run = run_tensordot},
            {.name = "outer",
             .signature = "a, b",
             .summary = "The matrix of each element of a times each element of b.",
             .differentiable = true,
             .run = run_outer},
        },
    };
}

}  // namespace eindb
