#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/registry/signature.h"
#include "core/value/object.h"
#include "protocol/language/runtime/locals.h"

namespace eindb::language {

/// The locals of one call, or the targets of one comprehension.
struct Scope {
    Locals locals;
    /// Where other names are looked for. Null stands for the top level.
    std::shared_ptr<Scope> parent;
    /// Null for a comprehension.
    const Definition* function = nullptr;
};

/// What `def` and `lambda` make.
struct Closure final : Object {
    /// `defaults` has a value for each parameter with a default.
    Closure(std::shared_ptr<const Syntax> syntax, const Definition& definition,
            std::vector<Value> defaults, std::shared_ptr<Scope> scope);

    std::string describe() const override;
    Value contents() const override { return defaults; }

    /// Keeps `definition` alive.
    std::shared_ptr<const Syntax> syntax;
    const Definition* definition;
    Value defaults;
    Signature signature;
    std::shared_ptr<Scope> scope;
};

/// Owns every scope. A scope may hold a closure that holds the scope, or lead on to a million
/// others, so counting references alone would leak the one and overflow the stack on the other.
class Scopes {
public:
    Scopes() = default;
    Scopes(const Scopes&) = delete;
    Scopes& operator=(const Scopes&) = delete;
    ~Scopes();

    std::shared_ptr<Scope> open(std::shared_ptr<Scope> parent, const Definition* function);
    /// Lets go of what no closure in `result` can read.
    void close(std::shared_ptr<Scope> scope, const Value& result);
    /// Frees the scopes that nothing refers to.
    void sweep();
    /// Frees all but these, when no program is running.
    void keep_only(const std::set<const Scope*>& wanted);

    /// The locals of the top level, and of every scope.
    Locals& top_level() { return top_level_; }
    std::vector<Locals*> all();

    /// In a context, the serial of the last node from before the running program; otherwise 0.
    std::uint64_t last_old_node = 0;

private:
    Locals top_level_;
    /// Oldest first.
    std::vector<std::shared_ptr<Scope>> scopes_;
    std::size_t after_sweep_ = 0;
};

}  // namespace eindb::language
