#include <algorithm>
#include <array>

#include "core/base/job.h"
#include "core/ops/computed_as.h"
#include "core/value/labels.h"
#include "protocol/language/labels/functions.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/python/operators.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/python/text.h"
#include "protocol/language/python/types.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/runtime/library.h"
#include "protocol/language/runtime/modules.h"
#include "protocol/language/syntax/analysis.h"
#include "protocol/language/syntax/stack.h"

namespace eindb::language {

Value Interpreter::evaluate(const Term& term) {
    if (term.kind == Term::Kind::constant) return term.value;
    return at_position(term.position, [&] {
        if (term.kind == Term::Kind::name) return look_up(term);
        check_stack(term.position);
        const std::size_t mark = budget_.mark();
        Value result = evaluate_kind(term);
        budget_.keep(mark, result);
        return result;
    });
}

Value Interpreter::evaluate_kind(const Term& term) {
    switch (term.kind) {
        case Term::Kind::text: return evaluate_text(term);
        case Term::Kind::field: {
            Value value = evaluate(term[0]);
            if (term.name() == "r") value = quoted_text(value, context_);
            if (term.name() == "s") value = plain_text(value, context_);
            return formatted_text(value, evaluate(term[1]).to_text(), context_);
        }
        case Term::Kind::list:
        case Term::Kind::tuple: {
            std::vector<Value> items;
            for (const Term& item : term.children) spread_into(items, item);
            return term.kind == Term::Kind::list ? Value::list(std::move(items))
                                                 : Value::tuple(std::move(items));
        }
        case Term::Kind::dict: {
            Value dict = Value::dict({});
            for (const Term& entry : term.children) add_entry(dict, entry);
            return dict;
        }
        case Term::Kind::comprehension: return evaluate_comprehension(term);
        case Term::Kind::unary: {
            const Value operand = evaluate_operand(term[0]);
            return distinct(apply_operator(term.op, operand), {&operand, 1});
        }
        case Term::Kind::arithmetic: return evaluate_arithmetic(term);
        case Term::Kind::comparison: return evaluate_comparison(term);
        case Term::Kind::conjunction:
        case Term::Kind::disjunction: return evaluate_logical(term);
        case Term::Kind::conditional: return evaluate(term[test(term[1]) ? 0 : 2]);
        case Term::Kind::attribute: return evaluate_attribute(term);
        case Term::Kind::call: return evaluate_call(term);
        case Term::Kind::subscript: return evaluate_subscript(term);
        case Term::Kind::slice: {
            const std::array bounds{evaluate(term[0]), evaluate(term[1]), evaluate(term[2])};
            return slice_between(bounds[0], bounds[1], bounds[2]);
        }
        case Term::Kind::function: return make_function(term);
        default: fail(ErrorCode::internal, "internal error: a part of a term stands alone");
    }
}

Value Interpreter::evaluate_operand(const Term& term) {
    Value value = evaluate(term);
    check_operand(term, value);
    return value;
}

void Interpreter::check_operand(const Term& term, const Value& value) {
    if (value.get<ObjectPtr>() != nullptr && term.kind == Term::Kind::name &&
        find_value(term.name()) == nullptr) {
        fail_unknown(term);
    }
}

bool Interpreter::test(const Term& condition) {
    const Budget::Frame scope(budget_);
    return at_position(condition.position, [&] { return evaluate_operand(condition).to_bool(); });
}

Value Interpreter::look_up(const Term& name) {
    if (const Value* value = find_value(name.name())) {
        // A string is copied, where everything else is shared.
        if (const auto* text = value->get<std::string>()) budget_.add_temporary(text->size());
        return *value;
    }
    if (find_binding(name.name()).is_unbound) fail_unknown(name);
    if (names_tensor(name.name())) return tensors_->load(name.name());
    if (std::optional<Value> global = find_global(name.name())) return std::move(*global);
    fail_unknown(name);
}

// A tensor that the request may not read hides no constant, such as `pi`.
bool Interpreter::names_tensor(const std::string& name) {
    return !is_in_library() && !tensors_->refusal(name) && tensors_->contains(name);
}

void Interpreter::fail_unknown(const Term& name) {
    if (find_binding(name.name()).is_unbound) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("'{0:.255}' is used before its function binds it; '{0:.255} = ...' "
                                "anywhere in a function makes the name a local of that function",
                                name.name()),
                    name.position);
    }
    std::string advice;
    if (name.name() == "db") {
        advice = "; write db[\"name\"]";
    } else if (operations().find(name.name()) != nullptr) {
        advice = fmt::format("; the operation is called as {}(...)", name.name());
    } else if (!is_in_library()) {
        std::vector<std::string> known = scopes_->top_level().names();
        for (Scope* scope = frame().scope.get(); scope != nullptr; scope = scope->parent.get()) {
            for (std::string& local : scope->locals.names()) known.push_back(std::move(local));
        }
        for (std::string& stored : tensors_->names("")) known.push_back(std::move(stored));
        for (std::string& constant : constant_names()) known.push_back(std::move(constant));
        const std::vector<std::string> group = tensors_->names(name.name() + "/");
        advice = group.empty()
                     ? suggestion(name.name(), known)
                     : fmt::format("; a name with a slash is written as in db[\"{}\"]", group[0]);
    }
    if (!is_in_library() && tensors_->refusal(name.name())) {
        throw Error(ErrorCode::forbidden,
                    fmt::format("there is no local named '{:.255}', and {}{}", name.name(),
                                tensors_->refusal(name.name())->what(), advice),
                    name.position);
    }
    throw Error(ErrorCode::not_found,
                fmt::format("there is no tensor or local named '{:.255}'{}", name.name(), advice),
                name.position);
}

Value Interpreter::evaluate_text(const Term& text) {
    std::string result;
    for (const Term& piece : text.children) {
        result += evaluate(piece).to_text();
        context_.check_string(result.size());
    }
    return result;
}

void Interpreter::spread_into(std::vector<Value>& items, const Term& item) {
    if (item.kind != Term::Kind::starred) return items.push_back(evaluate(item));
    const Sequence sequence = sequence_of(item[0]);
    const std::vector<Value> more = sequence.items(context_);
    context_.check_length(items.size() + more.size());
    budget_.add_temporary(std::max(sequence.source().bulk().bytes, more.size() * sizeof(Value)));
    items.insert(items.end(), more.begin(), more.end());
}

void Interpreter::add_entry(Value& dict, const Term& entry) {
    const std::size_t bytes_before = dict.bulk().bytes;
    at_position(entry.position, [&] {
        const Value first = evaluate(entry[0]);
        if (entry.kind == Term::Kind::starred) return update_dict(dict, first, context_);
        set_item(dict, first, evaluate(entry[1]), context_);
    });
    budget_.add_temporary(dict.bulk().bytes - std::min(bytes_before, dict.bulk().bytes));
}

Value Interpreter::evaluate_comprehension(const Term& comprehension) {
    for (const Term& clause : comprehension.children) {
        if (clause.kind != Term::Kind::for_clause) continue;
        for_each_target(clause[0], [&](const Term& target) {
            if (target.kind != Term::Kind::name) {
                fail(ErrorCode::syntax_error, "the targets of a comprehension must be names");
            }
        });
    }
    frame().scope = scopes_->open(frame().scope, nullptr);
    Value result = comprehension[0].kind == Term::Kind::entry ? Value::dict({}) : Value::list({});
    run_clauses(comprehension, 1, result);
    std::shared_ptr<Scope> outer = frame().scope->parent;
    scopes_->close(std::exchange(frame().scope, std::move(outer)), result);
    return result;
}

void Interpreter::run_clauses(const Term& comprehension, std::size_t clause, Value& result) {
    if (clause == comprehension.children.size()) {
        if (result.get<Dict>() != nullptr) return add_entry(result, comprehension[0]);
        const std::size_t length = result.to_list().size();
        context_.check_length(length + 1);
        result.get_mutable<List>()->insert(length, evaluate(comprehension[0]));
        return budget_.add_temporary(sizeof(Value));
    }
    const Term& term = comprehension[clause];
    if (term.kind == Term::Kind::if_clause) {
        if (test(term[0])) run_clauses(comprehension, clause + 1, result);
        return;
    }
    const std::function<void(const Term&, Value)> bind = [&](const Term& target, Value item) {
        if (target.is_sequence()) return unpack(target, item, bind);
        locals().bind(target.name(), std::move(item), target.position);
    };
    const std::size_t mark = budget_.mark();
    const std::size_t bytes_before = result.bulk().bytes;
    const Sequence sequence = sequence_of(term[1]);
    for (Index i = 0; i < sequence.size(); ++i) {
        check_job();
        bind(term[0], sequence.at(i));
        run_clauses(comprehension, clause + 1, result);
    }
    if (!result.bulk().has_tensors) {
        budget_.keep(mark + result.bulk().bytes - std::min(bytes_before, result.bulk().bytes), {});
    }
}

// A range is a list everywhere else, but a loop over one may be longer than any list.
Sequence Interpreter::sequence_of(const Term& iterable) {
    return at_position(iterable.position, [&] {
        const bool is_range =
            iterable.kind == Term::Kind::call && iterable[0].is_name("range") &&
            (find_value("range") == nullptr || !is_callable(*find_value("range")));
        return is_range ? Sequence::range(arguments_of(iterable))
                        : Sequence(evaluate_operand(iterable));
    });
}

Value Interpreter::evaluate_arithmetic(const Term& chain) {
    const std::size_t mark = budget_.mark();
    Value result = evaluate_operand(chain[0]);
    for (std::size_t i = 1; i < chain.children.size(); ++i) {
        const Term& step = chain[i];
        const Value operand = evaluate_operand(step[0]);
        at_position(step.position, [&] {
            check_job();
            const std::array operands{std::move(result), operand};
            result =
                distinct(apply_operator(step.op, operands[0], operands[1], context_), operands);
            budget_.keep(mark, result);
        });
    }
    return result;
}

Value Interpreter::evaluate_comparison(const Term& chain) {
    const auto side = [&](const Term& term, Operator op) {
        return op == Operator::is || op == Operator::is_not ? evaluate(term)
                                                            : evaluate_operand(term);
    };
    Value left = side(chain[0], chain[1].op);
    for (std::size_t i = 1;; ++i) {
        const Term& step = chain[i];
        const bool asks_database =
            (step.op == Operator::in || step.op == Operator::not_in) && is_database(step[0]);
        Value right = asks_database ? Value() : side(step[0], step.op);
        Value result;
        const bool is_settled = at_position(step.position, [&] {
            result = asks_database
                         ? Scalar::boolean(tensors_->contains(with_python_text(left).to_text()) ==
                                           (step.op == Operator::in))
                         : apply_operator(step.op, left, right, context_);
            return i + 1 == chain.children.size() || !result.to_bool();
        });
        if (is_settled) return result;
        left = std::move(right);
    }
}

Value Interpreter::evaluate_logical(const Term& chain) {
    const bool stops_at = chain.kind == Term::Kind::disjunction;
    for (std::size_t i = 0;; ++i) {
        Value operand = evaluate(chain[i]);
        if (i + 1 == chain.children.size() || operand.to_bool() == stops_at) return operand;
    }
}

bool Interpreter::is_database(const Term& term) {
    return term.is_name("db") && find_value(term.name()) == nullptr;
}

// An operation with nothing to do, such as a copy, may return its operand. To `grad` the result is
// still a step of its own, and the analysis of targets relies on that.
Value Interpreter::distinct(Value result, std::span<const Value> operands) const {
    if (!has_grad_targets()) return result;
    if (const auto* parts = result.get<List>(); parts != nullptr && parts->items->size() == 1 &&
                                                !operands.empty() &&
                                                operands[0].get<Expr>() != nullptr) {
        // A split into one part.
        return list_like(*parts, {distinct(parts->items->front(), operands)});
    }
    const auto* x = result.get<Expr>();
    if (x == nullptr) return result;
    const auto is_result = [&](const Value& operand) {
        return operand.get<Expr>() != nullptr && operand.get<Expr>()->is(*x);
    };
    if (std::any_of(operands.begin(), operands.end(), is_result))
        return with_labels_of(result, computed_as(*x, *x));
    return result;
}

Value Interpreter::evaluate_subscript(const Term& subscript) {
    if (!is_database(subscript[0])) {
        const Term& owner = subscript[0];
        const bool is_coords = owner.kind == Term::Kind::attribute && owner.name() == "coords";
        Value object = is_coords ? evaluate_owner(owner) : evaluate(owner);
        if (is_coords) {
            // This reads no other coordinate, and can say why this one is missing.
            if (object.get<Expr>() != nullptr)
                return coordinate_of(object, evaluate(subscript[1]).to_text());
            object = attribute_of(std::move(object), owner);
        }
        if (const std::string* name = symbol_name(object, Symbol::Kind::indexer)) {
            return evaluate_indexer(*name, subscript);
        }
        check_operand(subscript[0], object);
        return distinct(get_item(object, evaluate(subscript[1])), {&object, 1});
    }
    const Value key = with_python_text(evaluate(subscript[1]));
    if (const auto* name = key.get<std::string>()) return tensors_->load(*name);
    return get_item(evaluate(subscript[0]), key);
}

}  // namespace eindb::language
