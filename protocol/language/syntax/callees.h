#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// Which functions a program's calls may reach. Names count as one whatever their scope.
class Callees {
public:
    /// What is known of the program's names and, before it is looked at, of its context's.
    struct Known {
        std::multimap<std::string_view, const Definition*> named;
        /// Names that are bound to anything but a definition.
        std::set<std::string_view> variables;
        /// The functions that are handed on as values.
        std::set<const Definition*> handed_on;
        bool mentions_grad = false;
        bool hands_on_grad = false;
    };

    Callees(const Syntax& syntax, Known earlier);

    /// Those that `def` or `name = lambda` gave this name.
    std::vector<const Definition*> named(std::string_view name) const;

    /// Whether `call` may reach functions that were handed on as values, which `handed_on` lists.
    bool is_indirect(const Term& call) const;
    /// Whether it calls such a value itself, rather than an operation that is given one.
    bool calls_value(const Term& call) const;
    const std::set<const Definition*>& handed_on() const { return known_.handed_on; }

    /// Whether the program names `grad` at all, and whether it hands that on.
    bool mentions_grad() const { return known_.mentions_grad; }
    bool hands_on_grad() const { return known_.hands_on_grad; }

private:
    void visit(const Block& block);
    void visit(const Term& term, bool is_called = false);
    bool may_be_function(const Term& argument) const;

    Known known_;
};

}  // namespace eindb::language
