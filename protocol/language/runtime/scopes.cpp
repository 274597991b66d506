#include "protocol/language/runtime/scopes.h"

#include <algorithm>

namespace eindb::language {
namespace {

std::vector<Parameter> with_defaults(std::vector<Parameter> parameters, const Value& defaults) {
    auto next = defaults.to_list().begin();
    for (Parameter& parameter : parameters) {
        if (!parameter.default_text.empty()) parameter.default_value = *next++;
    }
    return parameters;
}

bool holds_objects(const Value& value) {
    if (const auto* list = value.get<List>()) {
        return std::ranges::any_of(*list->items, holds_objects);
    }
    if (const auto* dict = value.get<Dict>()) {
        return std::ranges::any_of(*dict->members,
                                   [](const auto& member) { return holds_objects(member.second); });
    }
    return value.get<ObjectPtr>() != nullptr;
}

}  // namespace

Closure::Closure(std::shared_ptr<const Syntax> syntax, const Definition& definition,
                 std::vector<Value> defaults, std::shared_ptr<Scope> scope)
    : syntax(std::move(syntax)),
      definition(&definition),
      defaults(Value::tuple(std::move(defaults))),
      signature(with_defaults(definition.parameters, this->defaults)),
      scope(std::move(scope)) {}

std::string Closure::describe() const {
    return fmt::format("the function '{:.100}'", definition->name);
}

Scopes::~Scopes() { keep_only({}); }

void Scopes::keep_only(const std::set<const Scope*>& wanted) {
    const auto is_unwanted = [&](const auto& scope) { return !wanted.contains(scope.get()); };
    for (const auto& scope : scopes_) {
        if (is_unwanted(scope)) scope->locals = {};
    }
    std::erase_if(scopes_, is_unwanted);
}

std::shared_ptr<Scope> Scopes::open(std::shared_ptr<Scope> parent, const Definition* function) {
    if (scopes_.size() > 2 * after_sweep_ + 8) sweep();
    return scopes_.emplace_back(
        std::make_shared<Scope>(Scope{.parent = std::move(parent), .function = function}));
}

void Scopes::close(std::shared_ptr<Scope> scope, const Value& result) {
    // A function changes nothing outside itself, so a closure can leave it only in its result.
    if (scope->function != nullptr) {
        const bool is_captured = scope.use_count() > 2 && holds_objects(result);
        scope->locals.keep_only(is_captured ? std::span(scope->function->captured)
                                            : std::span<const std::string>());
    }
    scope.reset();
    while (!scopes_.empty() && scopes_.back().use_count() == 1) scopes_.pop_back();
}

void Scopes::sweep() {
    for (std::size_t i = scopes_.size(); i-- > 0;) {
        if (scopes_[i].use_count() == 1) scopes_[i].reset();
    }
    std::erase(scopes_, nullptr);
    after_sweep_ = scopes_.size();
}

std::vector<Locals*> Scopes::all() {
    std::vector<Locals*> result{&top_level_};
    for (const auto& scope : scopes_) result.push_back(&scope->locals);
    return result;
}

}  // namespace eindb::language
