#pragma once

// Python's operators on every kind of value. With a tensor on either side they are NumPy's.

#include "core/value/value.h"
#include "protocol/language/base/operator.h"
#include "protocol/language/python/context.h"

namespace eindb::language {

Value apply_operator(Operator op, const Value& a);
Value apply_operator(Operator op, const Value& a, const Value& b, const Context& context);

/// `target op= operand`. A list grows in place, and a tensor keeps its type.
void apply_in_place(Operator op, Value& target, const Value& operand, const Context& context);

/// `target op operand`, for a write back into `target`. Where NumPy would cast the result to the
/// target's dtype, it is cast. Throws `shape_mismatch` if the operand would enlarge the target.
Expr updated_tensor(Operator op, const Expr& target, const Value& operand, const Context& context);

/// The truth of `a == b` and of `a < b`.
bool are_equal(const Value& a, const Value& b, const Context& context);
bool is_less(const Value& a, const Value& b, const Context& context);

}  // namespace eindb::language
