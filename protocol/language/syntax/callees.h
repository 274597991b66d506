#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// Functions, by the names under which a program may find them.
using NamedFunctions = std::multimap<std::string_view, const Definition*>;

/// Which functions a program's calls may reach. Names count as one whatever their scope.
class Callees {
public:
    /// `earlier` are those that exist when the program starts.
    Callees(const Syntax& syntax, NamedFunctions earlier);

    /// Those that `def` or `name = lambda` gave this name.
    std::vector<const Definition*> named(std::string_view name) const;

    /// Whether `call` may reach functions that were handed on as values, which `handed_on` lists.
    bool is_indirect(const Term& call) const;
    const std::set<const Definition*>& handed_on() const { return handed_on_; }

    /// Whether the program names `grad` at all, and whether it hands that on.
    bool mentions_grad() const { return mentions_grad_; }
    bool hands_on_grad() const { return hands_on_grad_; }

private:
    void visit(const Block& block);
    void visit(const Term& term, bool is_called = false);
    bool may_be_function(const Term& argument) const;

    NamedFunctions named_;
    /// Names that are bound to anything but a definition.
    std::set<std::string_view> variables_;
    std::set<const Definition*> handed_on_;
    bool mentions_grad_ = false;
    bool hands_on_grad_ = false;
};

}  // namespace eindb::language
