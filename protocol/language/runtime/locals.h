#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// The locals of one scope. They are lazy, except that a loop computes what it carries from one
/// iteration to the next, and then forgets how, unless `grad` may want to know.
class Locals {
public:
    struct Local {
        Value value;
        /// Where it last changed, for the errors that computing it may bring.
        Position position;
        /// The tensors that no loop has computed yet: all of them, or just these.
        bool is_all_new = true;
        std::vector<Expr> added;
    };

    /// Null if there is none.
    Local* find(const std::string& name);
    void bind(const std::string& name, Value value, Position position);
    /// Unbinds all but these names, which are in order.
    void keep_only(std::span<const std::string> names);
    std::vector<std::string> names() const;

    /// The bytes in their lists and strings, and the tensors that they hold.
    std::size_t bytes() const;
    std::vector<Expr> tensors() const;

    /// Tensors to compute, and the statement to blame if that fails.
    struct Pending {
        std::vector<Expr> tensors;
        Position position;
    };

    /// Computes them, and returns them all.
    static std::vector<Expr> hold_pending(const std::vector<Pending>& groups);

    /// Computes what the loop carries into its next iteration, and returns those tensors.
    std::vector<Expr> hold_carried(const Statement& loop);

    /// Forgets what is not needed of the graph, given that these tensors have just been held.
    /// Walking the graph is put off until about as much work has been done as the walk takes.
    /// `targets` gives the targets of `grad`, and is null if there can be none. Nodes up to the
    /// serial `spared` are left whole.
    void forget_history(const std::vector<Expr>& held,
                        const std::function<std::vector<Expr>()>& targets, std::uint64_t spared);

private:
    std::unordered_map<std::string, Local> locals_;
    std::size_t work_since_walk_ = 0;
    std::size_t last_walk_ = 0;
};

/// What the values of `x` would take if they were dense, or as near as fits an `Index`.
std::size_t dense_bytes(const Expr& x);

}  // namespace eindb::language
