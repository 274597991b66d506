#pragma once

// NumPy's rules for the dtypes of elementwise operations.

#include <vector>

#include "core/graph/expr.h"

namespace eindb {

using Operands = std::vector<Expr>;

/// The dtype that each operand is cast to, and that of the result.
struct Typing {
    std::vector<DType> operands;
    DType result;
    /// Whether a Python integer that is out of range wraps around instead of being refused.
    bool wraps = false;
};

using TypingRule = Typing (*)(const Operands&);

/// Whether the integer dtype holds this integer or bool.
bool holds_integer(DType dtype, const Scalar& value);

namespace typing {

/// All are promoted to one dtype, which the result has too.
Typing promoted(const Operands& operands);
/// As `promoted`, but bool becomes int8.
Typing numeric(const Operands& operands);
/// As `promoted`, but integers become float64.
Typing quotient(const Operands& operands);
/// Integers become the smallest float that holds them.
Typing inexact(const Operands& operands);
/// The result is the dtype of one part of a complex number.
Typing real_part(const Operands& operands);
/// The result is the complex dtype with such parts.
Typing from_parts(const Operands& operands);
/// The result is bool. Integers are compared exactly, whatever their dtypes.
Typing test(const Operands& operands);
/// All become bool.
Typing truth(const Operands& operands);
/// The first becomes bool, and the others are promoted.
Typing choice(const Operands& operands);

}  // namespace typing
}  // namespace eindb
