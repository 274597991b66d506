// Finding what a call or an attribute means.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/job.h"
#include "core/registry/numpy_names.h"
#include "core/value/labels.h"
#include "protocol/language/labels/functions.h"
#include "protocol/language/labels/labelled_call.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/python/types.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/runtime/library.h"
#include "protocol/language/runtime/modules.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

bool has_tensor_methods(const Value& object) {
    return object.get<Expr>() != nullptr || object.get<List>() != nullptr ||
           is_python_number(object);
}

/// The operation that `object.name` stands for.
const Function& operation_on(const Value& object, const std::string& name) {
    const Function* function = has_tensor_methods(object) ? operations().find(name) : nullptr;
    if (function != nullptr) return *function;
    std::vector<std::string> known = method_names(object);
    if (const auto* tuple = object.get<List>(); tuple != nullptr && tuple->fields) {
        fail(ErrorCode::bad_request, "the tuple has no '{:.100}', but only {}", name,
             fmt::to_string(fmt::join(*tuple->fields, ", ")));
    }
    if (has_tensor_methods(object)) {
        for (std::string& one : operations().names()) known.push_back(std::move(one));
    }
    std::string advice =
        object.get<Expr>() != nullptr ? operation_advice(name, known) : suggestion(name, known);
    if (database_functions().find(name) != nullptr)
        advice = fmt::format("; write {}(\"name\", ...)", name);
    fail(ErrorCode::bad_request, "{} has no attribute '{:.100}'{}", object.describe(), name,
         advice);
}

/// Elements of tensors of strings, as the Python strings that a name or a method of `str` needs.
Arguments with_python_texts(Arguments arguments) {
    for (Value& one : arguments.positional) one = with_python_text(std::move(one));
    return arguments;
}

/// `datetime64("2020-01-31")` or `timedelta64(5, "D")`.
Value make_time(DType dtype, const Arguments& arguments) {
    const std::vector<Value>& given = arguments.positional;
    if (given.empty() || given.size() > 2 || !arguments.keywords.empty()) {
        fail(ErrorCode::type_error, "{}: it is called with a value, and perhaps a unit",
             to_string(dtype));
    }
    if (given.size() == 2) {
        const TimeUnit unit = parse_time_unit(given[1].to_text());
        dtype = is_datetime(dtype) ? datetime_dtype(unit) : timedelta_dtype(unit);
    }
    const auto* number = given[0].get<Scalar>();
    if (number != nullptr && is_inexact(number->dtype())) {
        fail(ErrorCode::type_error, "{} counts whole units, not {}; use a finer unit",
             to_string(dtype), to_string(*number));
    }
    return given[0].to_tensor(dtype);
}

/// The library converts its arguments to floats freely, which must not make numbers of times or
/// strings.
void check_library_conversion(const Function& function, const std::vector<Value>& given) {
    const DType* dtype = given.size() == 2 ? given[1].get<DType>() : nullptr;
    if (dtype == nullptr || !is_numeric(*dtype) || *dtype == DType::boolean) return;
    if (function.operation.name != "astype" && function.operation.name != "array") return;
    const Value* first = given.data();
    while (first->get<List>() != nullptr && !first->to_list().empty()) {
        first = first->to_list().data();
    }
    if (!is_python_number(*first)) require_numeric(first->to_tensor().dtype());
}

bool starts_with_name(const Arguments& arguments) {
    if (!arguments.positional.empty()) return arguments.positional[0].get<std::string>() != nullptr;
    return std::any_of(arguments.keywords.begin(), arguments.keywords.end(),
                       [](const auto& keyword) { return keyword.first == "name"; });
}

Value run_numpy_append(const Call& call) {
    const bool flattens = call["axis"].is_none();
    const auto part = [&](std::string_view parameter) {
        const Arguments alone{{call[parameter]}};
        return operations().at(flattens ? "flatten" : "array")(alone, call.environment());
    };
    const Arguments joined{
        {Value::list({part("arr"), part("values")}), flattens ? Scalar::integer(0) : call["axis"]}};
    return operations().at("concatenate")(joined, call.environment());
}

/// What `np.append` means unless it is given the name of a stored tensor.
const Function& numpy_append() {
    static const Function function{{.name = "np.append", .run = run_numpy_append},
                                   Signature("arr, values, axis=None")};
    return function;
}

}  // namespace

Value Interpreter::evaluate_owner(const Term& attribute) {
    const Term& owner = attribute[0];
    if (owner.kind == Term::Kind::name && is_module(owner.name()) &&
        find_value(owner.name()) == nullptr) {
        // Of the modules, only `math` yields to a stored tensor.
        return owner.name() == "math" ? evaluate(owner)
                                      : symbol(Symbol::Kind::module, owner.name());
    }
    return is_ufunc_method(attribute.name()) ? evaluate(owner) : evaluate_operand(owner);
}

Value Interpreter::evaluate_attribute(const Term& attribute) {
    return attribute_of(evaluate_owner(attribute), attribute);
}

Value Interpreter::attribute_of(Value object, const Term& attribute) {
    const std::string& name = attribute.name();
    if (const std::string* module = symbol_name(object, Symbol::Kind::module)) {
        return module_member(*module, name);
    }
    if (std::optional<Value> found = plain_attribute(object, name)) return std::move(*found);
    if (object.get<DType>() != nullptr) {
        fail(ErrorCode::bad_request, "a dtype has 'name', 'kind' and 'itemsize', but no '{:.100}'",
             name);
    }
    const bool is_of_ufunc = is_ufunc_method(name) && object_as<Symbol>(object) != nullptr;
    if (find_method(object, name) == nullptr && !is_of_ufunc) {
        const Function& function = operation_on(object, name);
        frame().call_position = attribute.position;
        if (function.operation.is_property) return call_operation(function, {{std::move(object)}});
    }
    fail(ErrorCode::type_error, "'{0}' is an operation; call it, as in .{0}()", name);
}

// In `sum(gradient)` the name is far more likely to be a missing tensor's than the operation's.
Value Interpreter::evaluate_call(const Term& call) {
    check_job();
    const std::size_t depth = frames_.size();
    try {
        return dispatch_call(call);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::type_error || error.position()) throw;
        for (const Term& argument : std::span(call.children).subspan(1)) {
            const bool is_blamed =
                argument.kind == Term::Kind::name && frames_.size() == depth &&
                std::string_view(error.what()).ends_with(fmt::format("'{}'", argument.name()));
            if (is_blamed) evaluate_operand(argument);
        }
        throw;
    }
}

Value Interpreter::dispatch_call(const Term& call) {
    const Term& callee = call[0];
    if (callee.kind == Term::Kind::attribute) {
        const Term* changed = changed_by_call(call);
        const Value* root = changed == nullptr ? nullptr : find_value(root_name(*changed)->name());
        if (root != nullptr && root->get<ObjectPtr>() == nullptr) {
            return call_changing_method(call, *changed);
        }
        Value object = evaluate_owner(callee);
        return call_method(std::move(object), callee.name(), arguments_of(call));
    }
    if (callee.kind == Term::Kind::name) {
        // A local that is not a function hides no operation.
        const Value* local = find_value(callee.name());
        if (local == nullptr || (local->get<ObjectPtr>() == nullptr &&
                                 (is_operation(callee.name()) || find_constant(callee.name())))) {
            return call_function(callee.name(), arguments_of(call));
        }
    }
    const Value function = evaluate(callee);
    Arguments arguments = arguments_of(call);
    if (object_as<Closure>(function) != nullptr) hand_over_targets(call);
    return call_value(function, std::move(arguments));
}

Arguments Interpreter::arguments_of(const Term& call) {
    Arguments arguments;
    for (std::size_t i = 1; i < call.children.size(); ++i) {
        const Term& argument = call[i];
        if (argument.kind == Term::Kind::keyword) {
            arguments.keywords.emplace_back(argument.name(), evaluate(argument[0]));
        } else if (argument.kind == Term::Kind::starred && argument.op == Operator::power) {
            Value keywords = Value::dict({});
            add_entry(keywords, argument);
            const auto& members = *keywords.get<Dict>()->members;
            arguments.keywords.insert(arguments.keywords.end(), members.begin(), members.end());
        } else {
            spread_into(arguments.positional, argument);
        }
    }
    frame().call_position = call.position;
    frame().called_operation = false;
    return arguments;
}

Value Interpreter::call_value(const Value& function, Arguments arguments) {
    if (const auto* closure = object_as<Closure>(function)) {
        return call_closure(*closure, std::move(arguments));
    }
    if (const auto* named = object_as<Symbol>(function)) {
        return call_function(named->name, std::move(arguments));
    }
    const auto* dtype = function.get<DType>();
    if (dtype == nullptr) fail(ErrorCode::type_error, "{} cannot be called", function.describe());
    if (is_time(*dtype)) return make_time(*dtype, arguments);
    if (is_string(*dtype)) return builtins().at("str")(std::move(arguments), context_);
    if (arguments.positional.size() != 1 || !arguments.keywords.empty()) {
        fail(ErrorCode::type_error, "{}: a dtype is called with one value", to_string(*dtype));
    }
    // `int` and `float` are dtypes too, as in `map(float, words)`.
    if (arguments.positional[0].get<std::string>() != nullptr && *dtype != DType::boolean) {
        arguments.positional[0] = call_function(is_integer(*dtype) ? "int" : "float", arguments);
    }
    const Value& operand = arguments.positional[0];
    return distinct(with_labels_of(operand, operand.to_tensor(*dtype)), arguments.positional);
}

Value Interpreter::call_function(const std::string& name, Arguments arguments) {
    // `dict(a=1)` is the one call whose keywords no signature can list.
    if (name == "dict" && arguments.positional.empty())
        return Value::dict(std::move(arguments.keywords));
    if (name == "np.append" && !starts_with_name(arguments)) {
        return call_operation(numpy_append(), std::move(arguments));
    }
    // Otherwise a caller could send a string in place of an array, and so write to any tensor.
    if (name == "np.append" && syntax_->main != nullptr) {
        fail(ErrorCode::type_error,
             "in a stored program np.append joins only arrays; append(name, x) stores rows");
    }
    if (name.starts_with('_') && !is_in_library()) fail_no_function(name);
    const Function* operation = operations().find(name);
    const Function* function = name.starts_with("np.") ? nullptr : builtins().find(name);
    if (function != nullptr && operation != nullptr && !means_builtin(name, arguments)) {
        function = nullptr;
    }
    if (function == nullptr && is_in_library()) function = label_helpers().find(name);
    if (function != nullptr) return (*function)(std::move(arguments), context_);
    if (const Function* on_database = database_functions().find(name)) {
        return (*on_database)(with_python_texts(std::move(arguments)), context_);
    }
    if (operation != nullptr) return call_operation(*operation, std::move(arguments));

    const std::optional<Value> constant = find_constant(without_numpy_prefix(name));
    if (!constant) fail_no_function(name);
    if (constant->get<DType>() == nullptr) {
        fail(ErrorCode::bad_request, "'{}' is a constant, and cannot be called", name);
    }
    return call_value(*constant, std::move(arguments));
}

Value Interpreter::call_operation(const Function& function, Arguments arguments) {
    frame().called_operation = true;
    if (is_in_library()) check_library_conversion(function, arguments.positional);
    const LabelledCall call(function.operation.name, function.family, function.signature,
                            arguments);
    if (std::optional<Value> result = call_with_options(function, arguments))
        return call.label(*result);
    const std::vector<Value> operands =
        has_grad_targets() ? arguments.positional : std::vector<Value>();
    return distinct(call.label(function(std::move(arguments), context_)), operands);
}

Value Interpreter::call_method(Value object, const std::string& name, Arguments arguments) {
    if (const std::string* module = symbol_name(object, Symbol::Kind::module)) {
        return call_function(*module + "." + name, std::move(arguments));
    }
    if (const std::string* ufunc = symbol_name(object, Symbol::Kind::operation);
        ufunc != nullptr && is_ufunc_method(name)) {
        return call_ufunc_method(*ufunc, name, std::move(arguments));
    }
    if (const auto* generator = object_as<Generator>(object)) {
        return call_generator(*generator, name, std::move(arguments));
    }
    if (name == "type" && object.get<DType>() != nullptr)
        return call_value(object, std::move(arguments));
    const auto* x = object.get<Expr>();
    if (x != nullptr && is_string(x->dtype()) && find_method(std::string(), name) != nullptr) {
        object = with_python_text(std::move(object));
    }
    if (object.get<std::string>() != nullptr) arguments = with_python_texts(std::move(arguments));
    if (const Method* method = find_method(object, name)) {
        return (*method)(object, std::move(arguments), context_);
    }
    const Function& function = operation_on(object, name);
    arguments.positional.insert(arguments.positional.begin(), std::move(object));
    // This is the one method of NumPy's whose function takes the tensor second.
    if (name == "compress" && arguments.positional.size() > 1) {
        std::swap(arguments.positional[0], arguments.positional[1]);
    }
    return call_operation(function, std::move(arguments));
}

Value Interpreter::call_changing_method(const Term& call, const Term& object) {
    const std::string& name = call[0].name();
    const Place place = place_of(object);
    Arguments arguments = arguments_of(call);
    Value current = *find_value(place.name);
    for (const Value& key : place.keys) current = get_item(current, key);
    const Method* method = find_method(current, name);
    if (method == nullptr) return call_method(std::move(current), name, std::move(arguments));

    // A second owner would make the change copy the whole list.
    current = {};
    Value result;
    change_local(place.name, place.keys, [&](Value& target) {
        Value added = Value::tuple(arguments.positional);
        result = (*method)(target, std::move(arguments), context_);
        return added;
    });
    return result;
}

}  // namespace eindb::language
