#pragma once

#include <optional>

#include "storage/base/differences.h"
#include "storage/values/content.h"

namespace eindb::storage {

struct MergedValues {
    /// Empty if the origin stays as it is. It is of the origin's generation, unless its strings had
    /// to be widened.
    std::optional<Content> content;
    /// The elements that both changed differently, or appended differently.
    Places conflicts;
};

/// `origin` with the elements that `fork` has changed or appended since `base`. All three are
/// comparable, and `base` has the fewest rows. The cost follows what `fork` changed, and a block or
/// a page that comes out as the fork's is shared with it.
MergedValues merge_values(Blobs& blobs, const Content& base, const Content& origin,
                          const Content& fork, Prefer prefer);

}  // namespace eindb::storage
