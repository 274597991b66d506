#pragma once

#include "core/registry/registry.h"
#include "protocol/language/python/context.h"
#include "protocol/language/runtime/store.h"

namespace eindb::language {

/// A context in which the stored tensors can be reached.
class StoreContext final : public Context {
public:
    StoreContext(Store& store, const Limits& limits, std::uint64_t seed)
        : Context(limits, seed), store_(&store) {}

    Store& store() const { return *store_; }

private:
    Store* store_;
};

/// The operations on stored names, which must be called in a `StoreContext`.
const Registry& database_functions();

}  // namespace eindb::language
