// The parts of NumPy that are not plain functions. The library's helpers do the work.

#include <algorithm>
#include <array>

#include "protocol/language/labels/labelled_call.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/runtime/library.h"

namespace eindb::language {
namespace {

bool has_parameter(const Function& function, std::string_view name) {
    return std::ranges::any_of(function.signature.parameters(), [&](const Parameter& parameter) {
        return parameter.kind == Parameter::Kind::other_keywords ||
               std::ranges::find(parameter.names, name) != parameter.names.end();
    });
}

/// With the operation and its own name in front.
Arguments about(const Function& function, Arguments arguments) {
    const std::string& name = function.operation.name;
    const std::string path = name.find('.') == std::string::npos ? "np." + name : name;
    arguments.positional.insert(arguments.positional.begin(),
                                {symbol(Symbol::Kind::operation, path), name});
    return arguments;
}

}  // namespace

Value Interpreter::call_helper(const std::string& helper, std::string_view shown,
                               Arguments arguments) {
    const auto& function = *object_as<Closure>(*library_helper(helper));
    try {
        return run_body(function, Call(function.signature.bind(std::move(arguments)), context_));
    } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with(fmt::format("{}:", shown))) throw;
        throw Error(error.code(), fmt::format("{}: {}", shown, error.what()), error.position());
    }
}

std::optional<Value> Interpreter::call_with_options(const Function& function,
                                                    Arguments& arguments) {
    if (arguments.keywords.empty()) return std::nullopt;
    const bool is_reduction = function.family == "Reductions";
    if (!is_reduction && function.family != "Elementwise") return std::nullopt;
    const auto is_option = [&](const auto& keyword) {
        const std::string& name = keyword.first;
        return (name == "where" || name == "out" || name == (is_reduction ? "initial" : "dtype")) &&
               !has_parameter(function, name);
    };
    if (std::ranges::none_of(arguments.keywords, is_option)) return std::nullopt;
    return call_helper(is_reduction ? "_reduction_with_options" : "_ufunc_with_options",
                       function.operation.name, about(function, std::move(arguments)));
}

bool is_ufunc_method(const std::string& name) {
    constexpr auto methods =
        std::to_array<std::string_view>({"reduce", "accumulate", "reduceat", "outer", "at"});
    return std::ranges::find(methods, name) != methods.end();
}

Value Interpreter::call_ufunc_method(const std::string& ufunc, const std::string& method,
                                     Arguments arguments) {
    const Function* function = operations().find(ufunc);
    if (function == nullptr || function->family != "Elementwise") {
        fail(ErrorCode::type_error, "'{}' is not elementwise, so it has no '{}'", ufunc, method);
    }
    frame().called_operation = true;
    const std::string helper = "_ufunc_" + method;
    Arguments all = about(*function, std::move(arguments));
    const LabelledCall call(helper, "", object_as<Closure>(*library_helper(helper))->signature,
                            all);
    return call.label(call_helper(helper, ufunc + "." + method, std::move(all)));
}

Value Interpreter::call_generator(const Generator& generator, const std::string& method,
                                  Arguments arguments) {
    const Function* function = operations().find("np.random." + method);
    if (function == nullptr || !has_parameter(*function, "seed") || method == "seed") {
        fail(ErrorCode::bad_request, "a random generator has no method '{:.100}'", method);
    }
    const std::uint64_t seed = nth_seed(generator.seed, ++generator.draws);
    arguments.keywords.emplace_back("seed", Scalar::unsigned_integer(seed));
    return call_operation(*function, std::move(arguments));
}

// The bounds of `r_[0:1:5j]` need not be integers, so a slice comes as a named tuple.
Value Interpreter::evaluate_range_key(const Term& key) {
    if (key.kind == Term::Kind::slice) {
        return Value::named_tuple(
            {{"start", evaluate(key[0])}, {"stop", evaluate(key[1])}, {"step", evaluate(key[2])}});
    }
    if (key.kind != Term::Kind::tuple) return evaluate(key);
    std::vector<Value> items;
    for (const Term& item : key.children) {
        if (item.kind == Term::Kind::slice) {
            items.push_back(evaluate_range_key(item));
        } else {
            spread_into(items, item);
        }
    }
    return Value::tuple(std::move(items));
}

Value Interpreter::evaluate_indexer(const std::string& name, const Term& subscript) {
    Value key = evaluate_range_key(subscript[1]);
    frame().call_position = subscript.position;
    return call_helper("_subscript_" + name, name, {{std::move(key)}});
}

}  // namespace eindb::language
