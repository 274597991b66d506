#include "storage/transactions/session.h"

#include <algorithm>

namespace eindb::storage {

const TensorInfo* WriteResult::find(std::string_view name) const {
    const auto found = std::partition_point(
        tensors.begin(), tensors.end(), [&](const TensorInfo& info) { return info.name < name; });
    return found != tensors.end() && found->name == name ? &*found : nullptr;
}

}  // namespace eindb::storage
