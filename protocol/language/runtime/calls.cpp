// Finding what a call or an attribute means.

#include <algorithm>

#include "core/base/job.h"
#include "core/registry/numpy_names.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

[[noreturn]] void fail_no_function(std::string_view name) {
    if (name == "print") {
        fail(ErrorCode::bad_request, "there is no 'print'; the last expression is the reply");
    }
    std::vector<std::string> known = registry().names();
    for (const Registry* more : {&database_functions(), &builtins()}) {
        for (std::string& one : more->names()) known.push_back(std::move(one));
    }
    fail_no_operation(name, known);
}

bool has_tensor_methods(const Value& object) {
    return object.get<Expr>() != nullptr || object.get<List>() != nullptr ||
           is_python_number(object);
}

/// The operation that `object.name` stands for.
const Function& operation_on(const Value& object, const std::string& name) {
    const Function* function = has_tensor_methods(object) ? registry().find(name) : nullptr;
    if (function != nullptr) return *function;
    std::vector<std::string> known = method_names(object);
    if (has_tensor_methods(object)) {
        for (std::string& one : registry().names()) known.push_back(std::move(one));
    }
    std::string advice =
        object.get<Expr>() != nullptr ? operation_advice(name, known) : suggestion(name, known);
    if (database_functions().find(name) != nullptr)
        advice = fmt::format("; write {}(\"name\", ...)", name);
    fail(ErrorCode::bad_request, "{} has no attribute '{:.100}'{}", object.describe(), name,
         advice);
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
        return registry().at(flattens ? "flatten" : "array")(alone, call.environment());
    };
    const Arguments joined{
        {Value::list({part("arr"), part("values")}), flattens ? Scalar::integer(0) : call["axis"]}};
    return registry().at("concatenate")(joined, call.environment());
}

/// What `np.append` means unless it is given the name of a stored tensor.
const Function& numpy_append() {
    static const Function function{{.name = "np.append", .run = run_numpy_append},
                                   Signature("arr, values, axis=None")};
    return function;
}

Value dtype_attribute(DType dtype, const std::string& name) {
    if (name == "name") return std::string(to_string(dtype));
    if (name == "itemsize") return Scalar::integer(static_cast<Index>(item_size(dtype)));
    fail(ErrorCode::bad_request, "a dtype has 'name' and 'itemsize', but no '{:.100}'", name);
}

}  // namespace

std::string Interpreter::module_member(const Term& attribute) {
    const std::string name = qualified_name(attribute);
    const bool is_hidden = locals_.find(name.substr(0, name.find('.'))) != nullptr;
    return is_hidden ? "" : name;
}

Value Interpreter::evaluate_attribute(const Term& attribute) {
    const std::string& name = attribute.name();
    if (const std::string member = module_member(attribute); !member.empty()) {
        if (auto constant = find_constant(without_numpy_prefix(member)))
            return std::move(*constant);
        if (registry().find(member) == nullptr && database_functions().find(member) == nullptr) {
            fail_no_function(member);
        }
        fail(ErrorCode::type_error, "'{0}' is an operation; call it, as in {0}(...)", member);
    }
    Value object = evaluate(attribute[0]);
    if (const auto* dtype = object.get<DType>()) return dtype_attribute(*dtype, name);
    if (const auto* tuple = object.get<List>(); tuple != nullptr && tuple->fields) {
        const std::vector<std::string>& fields = *tuple->fields;
        if (name == "_fields") return Value::tuple({fields.begin(), fields.end()});
        const auto found = std::ranges::find(fields, name);
        if (found != fields.end()) return (*tuple->items)[found - fields.begin()];
    }
    if (find_method(object, name) == nullptr) {
        const Function& function = operation_on(object, name);
        if (function.operation.is_property) return call_operation(function, {{std::move(object)}});
    }
    fail(ErrorCode::type_error, "'{0}' is an operation; call it, as in .{0}()", name);
}

Value Interpreter::evaluate_call(const Term& call) {
    check_job();
    const Term& callee = call[0];
    if (callee.kind == Term::Kind::name) return call_function(callee.name(), arguments_of(call));
    if (const std::string member = module_member(callee); !member.empty()) {
        return call_function(member, arguments_of(call));
    }
    const Term* changed = changed_by_call(call);
    if (changed != nullptr && locals_.find(root_name(*changed)->name()) != nullptr) {
        return call_changing_method(call, *changed);
    }
    Value object = evaluate(callee[0]);
    return call_method(std::move(object), callee.name(), arguments_of(call));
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
    return arguments;
}

Value Interpreter::call_function(const std::string& name, Arguments arguments) {
    // `dict(a=1)` is the one call whose keywords no signature can list.
    if (name == "dict" && arguments.positional.empty())
        return Value::dict(std::move(arguments.keywords));
    // Python's builtins have no NumPy spelling.
    const bool is_bare = name.find('.') == std::string::npos;
    const Function* function = is_bare ? find_builtin(name, arguments) : nullptr;
    if (name == "np.append" && !starts_with_name(arguments)) {
        return call_operation(numpy_append(), std::move(arguments));
    }
    if (function == nullptr) function = database_functions().find(name);
    if (function != nullptr) return (*function)(std::move(arguments), context_);
    if (const Function* operation = registry().find(name))
        return call_operation(*operation, std::move(arguments));

    const std::optional<Value> constant = find_constant(without_numpy_prefix(name));
    if (!constant) fail_no_function(name);
    if (constant->get<DType>() == nullptr) {
        fail(ErrorCode::bad_request, "'{}' is a constant, and cannot be called", name);
    }
    if (arguments.positional.size() != 1 || !arguments.keywords.empty()) {
        fail(ErrorCode::type_error, "{}: a dtype is called with one value", name);
    }
    return distinct(arguments.positional[0].to_tensor(constant->to_dtype()), arguments.positional);
}

Value Interpreter::call_operation(const Function& function, Arguments arguments) {
    const std::vector<Value> operands =
        grad_targets_.empty() ? std::vector<Value>() : arguments.positional;
    return distinct(function(std::move(arguments), context_), operands);
}

Value Interpreter::call_method(Value object, const std::string& name, Arguments arguments) {
    if (const Method* method = find_method(object, name)) {
        return (*method)(object, std::move(arguments), context_);
    }
    const Function& function = operation_on(object, name);
    arguments.positional.insert(arguments.positional.begin(), std::move(object));
    return call_operation(function, std::move(arguments));
}

Value Interpreter::call_changing_method(const Term& call, const Term& object) {
    const std::string& name = call[0].name();
    const Place place = place_of(object);
    Arguments arguments = arguments_of(call);
    Value current = locals_.find(place.name)->value;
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
