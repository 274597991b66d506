#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/language/python/generator.h"
#include "protocol/language/runtime/scopes.h"
#include "protocol/language/runtime/stored_tensors.h"
#include "protocol/language/syntax/callees.h"

namespace eindb::language {

/// The locals that one program leaves to the next, as a context keeps them. Its tensors stay lazy,
/// over the states that they were read in. One thread uses it at a time.
class Namespace {
public:
    /// In order of name.
    const Bindings& locals() const { return kept_.locals; }

    /// Takes on what the latest run left, once nothing can make its request fail.
    void accept();

    /// Tells the analyses of a new program what is there already.
    Callees::Known describe(Syntax& syntax) const;

    /// Forgets any run that was not accepted, and gives the scopes for the next.
    Scopes& begin(StoredTensors& stored);
    /// After a run that succeeded. Throws `busy` if there is no room for its locals.
    void propose(StoredTensors& stored);

    /// Frees what a run that failed has left behind.
    void forget_run();

private:
    struct State {
        Bindings locals;
        StoredLeaves leaves;
        /// All that the locals lead to.
        std::set<const Scope*> scopes;
        std::vector<const Object*> objects;
        std::vector<std::pair<const Generator*, std::uint64_t>> draws;
        Reservation memory;
    };

    Scopes scopes_;
    State kept_;
    std::optional<State> proposed_;
};

}  // namespace eindb::language
