#include "protocol/language/python/symbols.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace eindb::language {

std::string Symbol::describe() const {
    constexpr std::array kinds{"operation", "module", "type", "indexer"};
    return fmt::format("the {} '{}'", kinds[static_cast<std::size_t>(kind)], name);
}

Value symbol(Symbol::Kind kind, std::string_view name) {
    return ObjectPtr(std::make_shared<Symbol>(kind, std::string(name)));
}

const std::string* symbol_name(const Value& value, Symbol::Kind kind) {
    const auto* found = object_as<Symbol>(value);
    return found != nullptr && found->kind == kind ? &found->name : nullptr;
}

bool is_module(std::string_view path) {
    constexpr auto modules =
        std::to_array<std::string_view>({"np", "np.linalg", "np.random", "np.fft", "np.lib",
                                         "np.lib.stride_tricks", "math", "Dense", "Sparse"});
    return std::ranges::find(modules, path) != modules.end();
}

std::optional<Value> find_import(std::string_view name) {
    constexpr std::string_view numpy = "numpy";
    if (name == "math") return symbol(Symbol::Kind::module, name);
    if (!name.starts_with(numpy)) return std::nullopt;
    const std::string path = std::string("np").append(name.substr(numpy.size()));
    if (!is_module(path)) return std::nullopt;
    return symbol(Symbol::Kind::module, path);
}

}  // namespace eindb::language
