#include "protocol/language/runtime/modules.h"

#include <numbers>

#include "core/registry/numpy_names.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/runtime/database.h"
#include "protocol/language/runtime/library.h"

namespace eindb::language {
namespace {

std::optional<Value> math_constant(const std::string& name) {
    if (name == "tau") return Scalar::floating(2 * std::numbers::pi);
    const bool is_shared = name == "pi" || name == "e" || name == "inf" || name == "nan";
    return is_shared ? find_constant(name) : std::nullopt;
}

std::optional<Value> numpy_constant(std::string_view name) {
    if (library_helper(std::string("_subscript_").append(name)) == nullptr)
        return find_constant(name);
    return symbol(Symbol::Kind::indexer, name);
}

}  // namespace

bool is_operation(std::string_view name) {
    if (name.starts_with('_')) return false;
    // Python's builtins have no NumPy spelling.
    return operations().find(name) != nullptr || database_functions().find(name) != nullptr ||
           (!name.starts_with("np.") && builtins().find(name) != nullptr);
}

std::optional<Value> find_global(const std::string& name) {
    if (std::optional<Value> constant = numpy_constant(name)) return constant;
    if (is_operation(name)) return symbol(Symbol::Kind::operation, name);
    if (is_module(name)) return symbol(Symbol::Kind::module, name);
    return std::nullopt;
}

Value module_member(const std::string& module, const std::string& name) {
    const std::string path = module + "." + name;
    if (is_module(path)) return symbol(Symbol::Kind::module, path);
    std::optional<Value> constant =
        module == "math" ? math_constant(name) : numpy_constant(without_numpy_prefix(path));
    if (constant) return std::move(*constant);
    if (!is_operation(path)) fail_no_function(path);
    return symbol(Symbol::Kind::operation, path);
}

void fail_no_function(std::string_view name) {
    if (name == "print") {
        fail(ErrorCode::bad_request, "there is no 'print'; the last expression is the reply");
    }
    std::vector<std::string> known = operations().names();
    for (const Registry* more : {&database_functions(), &builtins()}) {
        for (std::string& one : more->names()) known.push_back(std::move(one));
    }
    std::erase_if(known, [](const std::string& one) { return one.starts_with('_'); });
    fail_no_operation(name, known);
}

}  // namespace eindb::language
