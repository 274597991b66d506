#pragma once

// The things that programs reach by name and cannot make: operations, modules, types
// and NumPy's objects that are only subscripted.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/value/object.h"

namespace eindb::language {

struct Symbol final : Object {
    enum class Kind : std::uint8_t {
        operation,  ///< "sum", "np.linalg.norm", "math.sqrt".
        module,     ///< "np", "np.linalg", "math", "Dense".
        type,       ///< "ndarray", "floating".
        indexer,    ///< "r_", "mgrid".
    };

    Symbol(Kind kind, std::string name) : kind(kind), name(std::move(name)) {}
    std::string describe() const override;

    Kind kind;
    std::string name;
};

Value symbol(Symbol::Kind kind, std::string_view name);

/// Null unless `value` is a `T`.
template <class T>
const T* object_as(const Value& value) {
    const auto* object = value.get<ObjectPtr>();
    return object == nullptr ? nullptr : dynamic_cast<const T*>(object->get());
}

/// The name of `value` if it is a symbol of that kind, otherwise null.
const std::string* symbol_name(const Value& value, Symbol::Kind kind);

/// Whether `path` names a module, as "np.linalg" does.
bool is_module(std::string_view path);

/// The module that `import` finds under a name such as "numpy.linalg".
std::optional<Value> find_import(std::string_view name);

}  // namespace eindb::language
