#include "protocol/language/python/operators.h"

#include <algorithm>
#include <array>

#include "core/base/job.h"
#include "core/ops/elementwise.h"
#include "core/ops/products.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/value/labels.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/sequence.h"
#include "protocol/language/python/symbols.h"

namespace eindb::language {
namespace {

[[noreturn]] void fail_operands(Operator op, const Value& a, const Value& b) {
    std::string_view advice;
    if (a.get<std::string>() != nullptr || b.get<std::string>() != nullptr) {
        advice = "; f-strings put values into text";
    } else if (a.get<List>() != nullptr || b.get<List>() != nullptr) {
        advice = "; array(...) makes a list a tensor";
    }
    fail(ErrorCode::type_error, "cannot apply {} to {} and {}{}", traits(op).symbol, a.describe(),
         b.describe(), advice);
}

bool is_tensor_like(const Value& value) {
    return value.get<Expr>() != nullptr || value.get<List>() != nullptr || is_python_number(value);
}

bool is_one_string(const Value& value) {
    const auto* x = value.get<Expr>();
    return x != nullptr && x->rank() == 0 && is_string(x->dtype());
}

/// Beside numbers a string stays Python's, and so equals none of them.
bool takes_as_tensor(const Value& tensor, const Value& text) {
    const auto* x = tensor.get<Expr>();
    return x != nullptr && !is_numeric(x->dtype()) && text.get<std::string>() != nullptr;
}

bool is_tensor_operation(Operator op, const Value& a, const Value& b) {
    if (takes_as_tensor(a, b) || takes_as_tensor(b, a)) return true;
    if ((is_one_string(a) && is_python_number(b)) || (is_one_string(b) && is_python_number(a))) {
        return false;
    }
    const bool has_tensor = a.get<Expr>() != nullptr || b.get<Expr>() != nullptr;
    return (has_tensor || op == Operator::matmul) && is_tensor_like(a) && is_tensor_like(b);
}

Expr tensor_operation(Operator op, const Value& a, const Value& b) {
    const std::vector<Expr> operands{a.to_tensor(), b.to_tensor()};
    if (op == Operator::matmul) return matmul(operands[0], operands[1]);
    // The integer would pass for a float, and so change the dtype of the result.
    if ((a.get<WideInteger>() != nullptr && !is_inexact(operands[1].dtype())) ||
        (b.get<WideInteger>() != nullptr && !is_inexact(operands[0].dtype()))) {
        if (op != Operator::divide && !is_comparison(op)) fail_operands(op, a, b);
    }
    return traits(op).function->apply(operands);
}

Value with_operand_labels(const Expr& result, Operator op, const Value& a, const Value& b) {
    if (a.labels() == nullptr && b.labels() == nullptr) return result;
    return labelled(result, op == Operator::matmul
                                ? product_labels(a, b, result.shape())
                                : broadcast_labels(std::array{a, b}, result.shape()));
}

bool ordering_satisfies(Operator op, std::partial_ordering order) {
    switch (op) {
        case Operator::less: return order < 0;
        case Operator::less_equal: return order <= 0;
        case Operator::greater: return order > 0;
        default: return order >= 0;
    }
}

/// Null unless both are lists, or both tuples.
std::pair<const List*, const List*> like_lists(const Value& a, const Value& b) {
    const auto* left = a.get<List>();
    const auto* right = b.get<List>();
    if (left == nullptr || right == nullptr || left->is_tuple != right->is_tuple) return {};
    return {left, right};
}

std::size_t common_prefix(const List& a, const List& b, const Context& context) {
    const auto differs =
        std::mismatch(a.items->begin(), a.items->end(), b.items->begin(), b.items->end(),
                      [&](const Value& x, const Value& y) { return are_equal(x, y, context); });
    return static_cast<std::size_t>(differs.first - a.items->begin());
}

bool is_ordered(Operator op, const Value& a, const Value& b, const Context& context) {
    if (is_python_number(a) && is_python_number(b)) {
        if (is_complex(a.to_scalar().dtype()) || is_complex(b.to_scalar().dtype())) {
            fail_operands(op, a, b);
        }
        return ordering_satisfies(op, compare_numbers(a, b));
    }
    if (a.get<std::string>() != nullptr && b.get<std::string>() != nullptr) {
        return ordering_satisfies(op, a.to_text() <=> b.to_text());
    }
    const auto [left, right] = like_lists(a, b);
    if (left == nullptr) fail_operands(op, a, b);
    const std::size_t same = common_prefix(*left, *right, context);
    if (same == left->items->size() || same == right->items->size()) {
        return ordering_satisfies(op, left->items->size() <=> right->items->size());
    }
    return apply_operator(op, (*left->items)[same], (*right->items)[same], context).to_bool();
}

bool dicts_equal(const Dict& a, const Dict& b, const Context& context) {
    if (a.members->size() != b.members->size()) return false;
    for (std::size_t i = 0; i < a.members->size(); ++i) {
        const Value* other = b.find(a.key(i));
        if (other == nullptr || !are_equal((*a.members)[i].second, *other, context)) return false;
    }
    return true;
}

bool names_dtype(const Value& value, DType dtype) {
    if (const auto* other = value.get<DType>()) return same_dtype(*other, dtype);
    const auto* name = value.get<std::string>();
    const std::optional<DType> named = name != nullptr ? find_dtype(*name) : std::nullopt;
    return named && same_dtype(*named, dtype);
}

bool holds_item(const Value& container, const Value& item, const Context& context) {
    if (const auto* text = container.get<std::string>()) {
        return find_text(*text, with_python_text(item).to_text()) != std::string::npos;
    }
    if (const auto* dict = container.get<Dict>()) return dict->find(item) != nullptr;
    if (is_tensor_operation(Operator::equal, container, item) && container.get<Expr>() != nullptr) {
        const Expr matches = tensor_operation(Operator::equal, container, item);
        return Value(reduction::any(matches, all_axes(matches.rank()))).to_bool();
    }
    const std::vector<Value>& items = container.to_list();
    return std::any_of(items.begin(), items.end(),
                       [&](const Value& one) { return are_equal(one, item, context); });
}

/// Values have no identity, so this is equality within one kind, and never elementwise.
bool are_identical(const Value& a, const Value& b, const Context& context) {
    if (a.variant().index() != b.variant().index()) return false;
    if (const auto* x = a.get<Expr>()) return x->is(*b.get<Expr>());
    if (a.get<Scalar>() != nullptr && a.to_scalar().dtype() != b.to_scalar().dtype()) return false;
    return are_equal(a, b, context);
}

/// NumPy's integer scalars count as Python's do, so that `[0] * x.sum()` is a list.
bool is_repetition(const Value& sequence, const Value& count) {
    if (sequence.get<List>() == nullptr && sequence.get<std::string>() == nullptr) return false;
    const auto* x = count.get<Expr>();
    return x != nullptr ? x->rank() == 0 && is_integer(x->dtype()) : as_integer(count).has_value();
}

Value repeated_sequence(const Value& sequence, Index count, const Context& context) {
    const auto times = static_cast<std::size_t>(std::max<Index>(count, 0));
    if (const auto* text = sequence.get<std::string>()) {
        const std::size_t size = saturating_product(text->size(), times);
        context.check_string(size);
        std::string result;
        while (result.size() < size) result += *text;
        return result;
    }
    const List& list = *sequence.get<List>();
    const std::size_t length = saturating_product(list.items->size(), times);
    context.check_length(length);
    context.check_memory(saturating_product(list.bulk.bytes, times));
    std::vector<Value> items;
    items.reserve(length);
    while (items.size() < length) items.insert(items.end(), list.items->begin(), list.items->end());
    return list_like(list, std::move(items));
}

Value joined_sequences(Operator op, const Value& a, const Value& b, const Context& context) {
    if (op == Operator::add && a.get<std::string>() != nullptr && b.get<std::string>() != nullptr) {
        context.check_string(a.to_text().size() + b.to_text().size());
        return a.to_text() + b.to_text();
    }
    const auto [left, right] = like_lists(a, b);
    if (op != Operator::add || left == nullptr) fail_operands(op, a, b);
    context.check_length(left->items->size() + right->items->size());
    context.check_memory(left->bulk.bytes + right->bulk.bytes);
    std::vector<Value> items = *left->items;
    items.insert(items.end(), right->items->begin(), right->items->end());
    return list_like(*left, std::move(items));
}

/// The order of NumPy's "same_kind" casts, which go only upwards.
int kind_rank(DType dtype) {
    if (is_inexact(dtype)) return is_complex(dtype) ? 4 : 3;
    if (is_integer(dtype)) return is_signed(dtype) ? 2 : 1;
    return 0;
}

Expr cast_within_kind(const Expr& x, DType dtype) {
    if (!is_numeric(x.dtype()) || !is_numeric(dtype)) return x;
    return kind_rank(x.dtype()) <= kind_rank(dtype) ? cast(x, dtype) : x;
}

}  // namespace

bool are_equal(const Value& a, const Value& b, const Context& context) {
    check_job();
    if (is_python_number(a) && is_python_number(b)) return compare_numbers(a, b) == 0;
    if (is_tensor_operation(Operator::equal, a, b)) {
        return Value(tensor_operation(Operator::equal, a, b)).to_bool();
    }
    if (const auto* dtype = a.get<DType>()) return names_dtype(b, *dtype);
    if (const auto* dtype = b.get<DType>()) return names_dtype(a, *dtype);
    if (a.variant().index() != b.variant().index()) return false;
    if (const auto* text = a.get<std::string>()) return *text == b.to_text();
    if (const auto* dict = a.get<Dict>()) return dicts_equal(*dict, *b.get<Dict>(), context);
    if (const auto* slice = a.get<Slice>()) {
        const Slice& other = *b.get<Slice>();
        return slice->start == other.start && slice->stop == other.stop &&
               slice->step == other.step;
    }
    if (object_as<Symbol>(a) != nullptr) return a.describe() == b.describe();
    if (const auto* object = a.get<ObjectPtr>()) return *object == *b.get<ObjectPtr>();
    if (a.get<List>() == nullptr) return true;
    const auto [left, right] = like_lists(a, b);
    return left != nullptr && left->items->size() == right->items->size() &&
           common_prefix(*left, *right, context) == left->items->size();
}

bool is_less(const Value& a, const Value& b, const Context& context) {
    check_job();
    return apply_operator(Operator::less, a, b, context).to_bool();
}

Value apply_operator(Operator op, const Value& a) {
    if (op == Operator::logical_not) return Scalar::boolean(!a.to_bool());
    if (is_python_number(a)) return number_unary(op, a);
    if (const auto* x = a.get<Expr>())
        return with_operand_labels(traits(op).function->apply({*x}), op, a, {});
    fail(ErrorCode::type_error, "cannot apply {} to {}", traits(op).symbol, a.describe());
}

Value apply_operator(Operator op, const Value& a, const Value& b, const Context& context) {
    if (op == Operator::in || op == Operator::not_in) {
        return Scalar::boolean(holds_item(with_python_text(b), a, context) == (op == Operator::in));
    }
    if (op == Operator::is || op == Operator::is_not) {
        return Scalar::boolean(are_identical(a, b, context) == (op == Operator::is));
    }
    if (op == Operator::multiply) {
        if (is_one_string(a) || is_one_string(b)) {
            return apply_operator(op, with_python_text(a), with_python_text(b), context);
        }
        if (is_repetition(a, b)) return repeated_sequence(a, b.to_index(), context);
        if (is_repetition(b, a)) return repeated_sequence(b, a.to_index(), context);
    }
    if (is_tensor_operation(op, a, b))
        return with_operand_labels(tensor_operation(op, a, b), op, a, b);
    if (op == Operator::equal || op == Operator::not_equal) {
        return Scalar::boolean(are_equal(a, b, context) == (op == Operator::equal));
    }
    if (is_comparison(op)) return Scalar::boolean(is_ordered(op, a, b, context));
    if (is_python_number(a) && is_python_number(b)) return number_arithmetic(op, a, b);
    return joined_sequences(op, a, b, context);
}

Expr updated_tensor(Operator op, const Expr& target, const Value& operand, const Context& context) {
    const Expr result = apply_operator(op, target, operand, context).to_tensor();
    if (result.shape() != target.shape()) {
        fail(ErrorCode::shape_mismatch, "{}= gives the shape {}, which does not fit {} in place",
             traits(op).symbol, to_string(result.shape()), to_string(target.type()));
    }
    return cast_within_kind(result, target.dtype());
}

void apply_in_place(Operator op, Value& target, const Value& operand, const Context& context) {
    auto* list = target.get_mutable<List>();
    // As in NumPy, a tensor is added to the list rather than listed in it.
    if (list != nullptr && !list->is_tuple && op == Operator::add &&
        operand.get<Expr>() == nullptr) {
        return extend_list(*list, operand, context);
    }
    const auto* x = target.get<Expr>();
    if (x == nullptr || x->rank() == 0) {
        // A rank-0 local is what NumPy would call a scalar, and may grow in shape or in kind.
        const Value result = apply_operator(op, target, operand, context);
        const bool fits =
            x != nullptr && result.get<Expr>() != nullptr && result.to_tensor().rank() == 0;
        target = fits ? cast_within_kind(result.to_tensor(), x->dtype()) : result;
        return;
    }
    const Expr result = updated_tensor(op, *x, operand, context);
    if (!same_dtype(result.dtype(), x->dtype())) {
        fail(ErrorCode::type_error,
             "{0}= gives {1}, which does not fit {2} in place; write x = x {0} y instead",
             traits(op).symbol, to_string(result.dtype()), to_string(x->type()));
    }
    target = with_labels_of(target, with_layout(result, x->layout()));
}

}  // namespace eindb::language
