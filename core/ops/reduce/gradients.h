#pragma once

// The gradient rules of the table of reductions.

#include "core/ops/reduce.h"

namespace eindb {

Expr spread_evenly(const ReductionBackward& at);
/// Evenly among the elements that are not NaN.
Expr spread_among_present(const ReductionBackward& at);
Expr shared_among_ties(const ReductionBackward& at);
Expr product_of_others(const ReductionBackward& at);

/// Those of a norm and of a standard deviation are zero where the result is.
Expr norm_gradient(const ReductionBackward& at);
Expr var_gradient(const ReductionBackward& at);
Expr std_gradient(const ReductionBackward& at);
Expr nanvar_gradient(const ReductionBackward& at);
Expr nanstd_gradient(const ReductionBackward& at);

}  // namespace eindb
