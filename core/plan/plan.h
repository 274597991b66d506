#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// Turns a graph into a tensor that computes what is read from it. What must be held on the way (a
/// reduction under a broadcast, a costly node used twice) is computed before this returns,
/// unless it is held in pieces.
TensorPtr plan(const Expr& x);

/// Plans several results together, so that they share what is held.
std::vector<TensorPtr> plan(const std::vector<Expr>& results);

/// Computes values now and attaches them to their nodes, which keep their inputs for `gradients`.
void hold(const std::vector<Expr>& results);

/// Holds `x` and returns it as one contiguous array. Throws `too_large` if it does not fit.
Array evaluate(const Expr& x);

/// The rules that `plan` would apply and the steps that it would take, one line each, without
/// computing anything.
std::vector<std::string> explain(const std::vector<Expr>& results);

/// Thrown in place of computing `results` under a `ForbidComputing`.
struct ValueNeeded : std::exception {
    explicit ValueNeeded(std::vector<Expr> needed) : results(std::move(needed)) {}
    std::vector<Expr> results;
};

/// While one lasts, planning anything but leaves on this thread throws `ValueNeeded`. Explaining a
/// program uses it to stop at the first value that a condition or a mask forces.
class ForbidComputing {
public:
    ForbidComputing();
    ~ForbidComputing();
    ForbidComputing(const ForbidComputing&) = delete;
    ForbidComputing& operator=(const ForbidComputing&) = delete;
};

}  // namespace eindb
