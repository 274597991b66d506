#pragma once

#include <cstdint>

#include "protocol/formats/base/bytes.h"

namespace eindb::tinychain {

enum class Verb : std::uint8_t { get, put, post };

struct Reply {
    /// JSON. Its tensors are still lazy, and read through the backend's transaction.
    StreamPtr content;
    /// Whether it can hold a value that is an error to send, and so must be computed whole before
    /// the status goes out.
    bool may_refuse = false;
};

}  // namespace eindb::tinychain
