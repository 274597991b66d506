#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "protocol/language/runtime/stored_tensors.h"

namespace eindb::language {

/// Saves tensors with the names of their axes. Their coordinates are not saved, so it keeps watch
/// for those that the tensors' groups contradict.
class SavedLabels {
public:
    explicit SavedLabels(StoredTensors& stored) : stored_(&stored) {}

    /// Unless `options` has dims, they come from `x`.
    TensorInfo save(const std::string& name, const Value& x, PutOptions options);

    /// One for each saved axis that now has another coordinate than it had, unless that vector was
    /// written too.
    std::vector<std::string> warnings() const;

private:
    StoredTensors* stored_;
    /// By the tensor's name.
    std::map<std::string, std::shared_ptr<const Labels>> saved_;
};

}  // namespace eindb::language
