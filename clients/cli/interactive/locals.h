#pragma once

#include <string>
#include <vector>

#include "clients/cli/interactive/statements.h"

namespace eindb::cli {

/// The shell's memory. The server keeps nothing between programs, so a local lasts as the
/// statements that made it, to be sent again ahead of any that use it.
class ShellLocals {
public:
    /// The locals that are certain to be bound.
    Names bound() const;

    /// The remembered statements that `statements` depend on, each ending in a newline.
    std::string prelude(const std::vector<ShellStatement>& statements) const;

    /// Takes in statements that have run. One that may write is never kept; returns the locals that
    /// are lost with such statements.
    Names remember(const std::vector<ShellStatement>& statements);

private:
    /// Also forgets what was made from them, and returns all that it forgot.
    Names forget(Names names);

    /// Oldest first.
    std::vector<ShellStatement> kept_;
};

}  // namespace eindb::cli
