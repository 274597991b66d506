#pragma once

#include "core/registry/registry.h"
#include "protocol/language/python/context.h"
#include "protocol/language/runtime/saved_labels.h"
#include "protocol/language/runtime/stored_tensors.h"

namespace eindb::language {

/// A context in which the stored tensors can be reached.
class DatabaseContext : public Context {
public:
    DatabaseContext(StoredTensors& stored, const Limits& limits, std::uint64_t seed)
        : Context(limits, seed), tensors_(&stored), saved_(stored) {}

    StoredTensors& stored() const { return *tensors_; }
    SavedLabels& saved() { return saved_; }

private:
    StoredTensors* tensors_;
    SavedLabels saved_;
};

/// The operations on stored names, which must be called in a `DatabaseContext`.
const Registry& database_functions();

}  // namespace eindb::language
