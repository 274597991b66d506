#pragma once

// What can be known of a program before it runs. The analyses err on the safe side.

#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// Fills in which names each loop carries, and what the program may write.
void analyse_names(Syntax& syntax);

/// Fills in `grad_targets`.
void analyse_grad_targets(Syntax& syntax);

/// Fills in each statement's `lost_change`.
void analyse_lost_changes(Syntax& syntax);

/// For a call such as `items.append(x)` or `rows[0].pop()`, what it changes; otherwise null.
const Term* changed_by_call(const Term& call);

/// The name of the function that `call` calls, less NumPy's prefix; empty for a method.
std::string called_function(const Term& call);

/// Calls `visit` with each name or subscript in a target of an assignment.
template <class Visitor>
void for_each_target(const Term& target, const Visitor& visit) {
    if (target.is_sequence() || target.kind == Term::Kind::starred) {
        for (const Term& item : target.children) for_each_target(item, visit);
    } else {
        visit(target);
    }
}

}  // namespace eindb::language
