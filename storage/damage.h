#pragma once

#include <string>
#include <string_view>

#include "core/base/error.h"

namespace eindb::storage {

/// Stored bytes that are missing or wrong, found by a layer that does not know whose they are.
class Damage : public Error {
public:
    explicit Damage(const std::string& what) : Error(ErrorCode::corrupt_data, what) {}
};

/// Runs `action`, and blames any damage that it meets on the tensor `name`.
template <class Action>
decltype(auto) blaming(std::string_view name, Action&& action) {
    try {
        return action();
    } catch (const Damage& damage) {
        fail(ErrorCode::corrupt_data, "tensor '{}' is damaged: {}", name, damage.what());
    }
}

}  // namespace eindb::storage
