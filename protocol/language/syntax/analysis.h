#pragma once

// What can be known of a program before it runs. The analyses err on the safe side.

#include "protocol/language/syntax/callees.h"
#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// Fills in which names each loop carries and each function uses, and what the program may write.
void analyse_names(Syntax& syntax, const Callees& callees);

/// Fills in `grad_targets`.
void analyse_grad_targets(Syntax& syntax, const Callees& callees);

/// Fills in each statement's `lost_change`.
void analyse_lost_changes(Syntax& syntax);

/// For a call such as `items.append(x)` or `rows[0].pop()`, what it changes; otherwise null.
const Term* changed_by_call(const Term& call);

/// Whether the operation of this name writes to the database.
bool writes_database(std::string_view name);

/// Whether `call` is of a function, under any prefix, rather than of a method.
bool calls_function(const Term& call, const Syntax& syntax);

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
