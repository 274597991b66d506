// Binding names, and writing in place into locals and stored tensors.

#include <algorithm>

#include "core/ops/elementwise.h"
#include "core/ops/index/selection.h"
#include "core/value/tensors_in.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/operators.h"
#include "protocol/language/runtime/interpreter.h"

namespace eindb::language {

void Interpreter::assign(const Term& target, Value value) {
    if (target.is_sequence()) {
        return unpack(target, value,
                      [&](const Term& part, Value item) { assign(part, std::move(item)); });
    }
    if (target.kind == Term::Kind::name) {
        const std::string& name = target.name();
        if (frame().function == nullptr && locals().find(name) == nullptr &&
            tensors_->was_used(name)) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("'{0}' is a stored tensor, and '{0} = ...' would only make a "
                                    "local; write '{0}[...] = ...' or save(\"{0}\", ...) to store "
                                    "the value, or choose another name",
                                    name),
                        target.position);
        }
        budget_.add_to_locals(value.bulk().bytes);
        return locals().bind(name, std::move(value), position_);
    }

    const Place place = place_of(target);
    const std::span<const Value> keys = place.keys;
    if (!place.is_stored) {
        change_local(place.name, keys.first(keys.size() - 1), [&](Value& object) {
            set_item(object, keys.back(), value, context_);
            return value;
        });
    } else if (keys.empty()) {
        context_.saved().save(place.name, value, {});
    } else {
        change_stored_part(place, [&](const Value& /*old*/) { return value; });
    }
}

void Interpreter::write_whole(const Term& target, const Value& value) {
    Place place = place_of(target);
    if (!place.is_stored) {
        return change_local(place.name, place.keys, [&](Value& whole) { return whole = value; });
    }
    if (place.keys.empty()) place.keys.emplace_back(Ellipsis{});
    change_stored_part(place, [&](const Value& /*old*/) { return value; });
}

void Interpreter::unpack(const Term& targets, const Value& value,
                         const std::function<void(const Term&, Value)>& assign_one) {
    const std::vector<Term>& parts = targets.children;
    const bool has_star = std::any_of(parts.begin(), parts.end(), [](const Term& part) {
        return part.kind == Term::Kind::starred;
    });
    const Sequence items = at_position(targets.position, [&] { return Sequence(value); });
    const Index named = std::ssize(parts) - (has_star ? 1 : 0);
    if (has_star ? items.size() < named : items.size() != named) {
        throw Error(ErrorCode::shape_mismatch,
                    fmt::format("cannot unpack {} items into {} targets", items.size(), named),
                    targets.position);
    }
    Index next = 0;
    for (const Term& part : parts) {
        if (part.kind != Term::Kind::starred) {
            assign_one(part, items.at(next++));
            continue;
        }
        const std::vector<Value> all = items.items(context_);
        const auto first = all.begin() + next;
        next += items.size() - named;
        assign_one(part[0], Value::list({first, all.begin() + next}));
    }
}

void Interpreter::update(const Term& target, const Term& step) {
    const Place place = place_of(target);
    const std::span<const Value> keys = place.keys;
    const Value operand = evaluate(step[0]);
    at_position(step.position, [&] {
        if (!place.is_stored) return update_local(place, step.op, operand);
        if (keys.size() <= 1) {
            return update_stored(place.name, keys.empty() ? Ellipsis{} : keys[0], step.op, operand);
        }
        change_stored_part(place, [&](const Value& old) {
            return updated_tensor(step.op, old.to_tensor(), operand, context_);
        });
    });
}

Interpreter::Place Interpreter::place_of(const Term& target) {
    if (target.kind == Term::Kind::name) {
        const Binding binding = find_binding(target.name());
        const bool is_stored = binding.local == nullptr;
        if (is_stored && (binding.is_unbound || !names_tensor(target.name()))) {
            fail_unknown(target);
        }
        return {.name = target.name(), .is_stored = is_stored};
    }
    if (!is_database(target[0])) {
        Place place = place_of(target[0]);
        place.keys.push_back(evaluate(target[1]));
        return place;
    }
    Value key = with_python_text(evaluate(target[1]));
    if (const auto* name = key.get<std::string>()) {
        return {.name = *name, .is_stored = true};
    }
    Place place = place_of(target[0]);
    place.keys.push_back(std::move(key));
    return place;
}

void Interpreter::change_local(const std::string& name, std::span<const Value> path,
                               const std::function<Value(Value&)>& change) {
    const Binding binding = find_binding(name);
    if (!binding.is_own) {
        fail(ErrorCode::bad_request,
             "a function cannot change '{:.255}', which belongs to the code outside it; return "
             "the new value",
             name);
    }
    Locals::Local& local = *binding.local;
    const std::size_t bytes_before = local.value.bulk().bytes;
    local.position = position_;

    // Where the path leads into a tensor, all of that tensor is new.
    std::size_t depth = 0;
    for (Value item = local.value; depth < path.size() && item.get<Expr>() == nullptr; ++depth) {
        item = get_item(item, path[depth]);
    }
    change_item(local.value, path.first(depth), context_, [&](Value& object) {
        Value added;
        change_item(object, path.subspan(depth), context_,
                    [&](Value& item) { added = change(item); });
        const bool is_tensor = object.get<Expr>() != nullptr;
        if (is_tensor && depth == 0) local.is_all_new = true;
        if (!local.is_all_new) collect_tensors(is_tensor ? object : added, local.added);
    });
    const std::size_t bytes = local.value.bulk().bytes;
    budget_.add_to_locals(bytes - std::min(bytes_before, bytes));
}

void Interpreter::update_local(const Place& place, Operator op, const Value& operand) {
    const std::span<const Value> keys = place.keys;
    const std::size_t last = keys.empty() ? 0 : keys.size() - 1;
    change_local(place.name, keys.first(last), [&](Value& object) {
        if (!keys.empty()) check_changeable(object);
        Value added;
        change_item(object, keys.subspan(last), context_, [&](Value& item) {
            apply_in_place(op, item, operand, context_);
            added = item.get<List>() != nullptr ? operand : item;
        });
        return added;
    });
}

void Interpreter::set_stored(const std::string& name, const Value& key, const Value& item) {
    const std::vector<AdvancedSubscript> subscripts = subscripts_of(key);
    const TensorType type = tensors_->type(name);
    if (const auto basic = only_basic(subscripts)) {
        tensors_->write(name, region_write(type, *basic, item.to_tensor()), WriteOp::set);
    } else {
        tensors_->scatter(name, subscripts, convert(item.to_tensor(), type.dtype));
    }
}

void Interpreter::update_stored(const std::string& name, const Value& key, Operator op,
                                const Value& operand) {
    const Expr stored = tensors_->read(name);
    const Expr current = get_item(stored, key).to_tensor();
    const Expr result = updated_tensor(op, current, operand, context_);

    // An addition need not read the tensor, so concurrent ones do not conflict. In a loop, though,
    // the transaction would have to keep every addend.
    if (op == Operator::add && loops_ == 0 && stored.dtype() != DType::boolean &&
        is_numeric(stored.dtype())) {
        const Expr addend = operand.to_tensor();
        const auto basic = only_basic(subscripts_of(key));
        if (basic && addend.layout() == stored.layout() &&
            result_dtype({current, addend}) == stored.dtype()) {
            const Expr typed = cast(addend, stored.dtype());
            return tensors_->write(name, region_write(stored.type(), *basic, typed), WriteOp::add);
        }
    }
    set_stored(name, key, result);
}

// `w[i][j] = v` rewrites `w[i]`, as it would change it through a view in NumPy.
void Interpreter::change_stored_part(const Place& place,
                                     const std::function<Value(const Value&)>& updated) {
    const std::span<const Value> keys = place.keys;
    if (keys.size() == 1) return set_stored(place.name, keys[0], updated({}));
    const Expr stored = tensors_->read(place.name);
    Value part = get_item(stored, keys[0]);
    change_item(part, keys.subspan(1), context_,
                [&](Value& item) { item = convert(updated(item).to_tensor(), stored.dtype()); });
    set_stored(place.name, keys[0], part);
}

}  // namespace eindb::language
