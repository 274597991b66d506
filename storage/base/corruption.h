#pragma once

#include <string>
#include <string_view>

#include "core/base/error.h"

namespace eindb::storage {

/// Stored bytes that are missing or wrong, found by a layer that does not know whose they are.
class Corruption : public Error {
public:
    explicit Corruption(const std::string& what) : Error(ErrorCode::corrupt_data, what) {}
};

/// Runs `action`, and reports any corruption that it meets as that of the tensor `name`.
template <class Action>
decltype(auto) with_tensor_name(std::string_view name, Action&& action) {
    try {
        return action();
    } catch (const Corruption& corruption) {
        fail(ErrorCode::corrupt_data, "tensor '{}' is damaged: {}", name, corruption.what());
    }
}

}  // namespace eindb::storage
