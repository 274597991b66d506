#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/transactions/view.h"

namespace eindb::storage {

/// What a tensor is to become, made of blocks or pages that exist already.
struct Revision {
    /// Empty if the values stay as they are.
    std::optional<Content> content{};
    /// Whether the content follows the old one in its generation.
    bool continues = false;
    std::string attrs;
    std::optional<std::vector<std::string>> dims;

    static Revision copy_of(const Blobs& blobs, const WorkingState& state) {
        return {.content = state.content(blobs),
                .attrs = state.version->attrs,
                .dims = state.version->dims};
    }
};

}  // namespace eindb::storage
