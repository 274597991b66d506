#pragma once

// The three kinds of tensor state, and the arguments that describe parts of them.

#include <string>
#include <vector>

#include "protocol/tinychain/state/state.h"

namespace eindb::tinychain {

/// A tensor that cannot be written to. Without axes it is a number, which is computed now.
State derived(const Expr& x);

/// A writable tensor that lasts as long as the request.
State variable(const Expr& x);

/// The stored tensor of that name.
State stored(Catalog& catalog, std::string name);

/// A number as an expression of rank 0, or a tensor's values.
Expr operand_of(const State& state);

/// At least one axis, each of 1 to 2^32 - 1.
Shape shape_from(const State& state);
void check_tensor_shape(const Shape& shape);

/// A dtype, or the path of its class.
DType dtype_from(const State& state);

/// `[dtype, shape]`.
TensorType schema_from(const State& state, Layout layout);

/// TinyChain's bounds within `shape`, as NumPy's subscripts.
std::vector<AdvancedSubscript> bounds_from(const State& state, const Shape& shape);

/// `[start, end]` within an extent; each end is null, ["in", i], ["ex", i] or a bare integer.
Range range_from(const State& state, Index extent);

}  // namespace eindb::tinychain
