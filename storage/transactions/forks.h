#pragma once

// What differences, forks and merges of many tensors take and give.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/tensor/catalog.h"
#include "storage/base/differences.h"

namespace eindb::storage {

/// The tensors under a prefix, now or at a commit, a time or a tag.
struct PrefixState {
    std::string prefix;
    When when{};
};

using Dims = std::optional<std::vector<std::string>>;

/// How a tensor that two states have differs between them.
struct TensorChange {
    std::string name;
    TensorType old_type;
    TensorType new_type;
    Dims old_dims;
    Dims new_dims;
    /// The names of those that differ.
    std::vector<std::string> attrs;
    /// Over the rows that both have. Empty if the types differ in more than their rows.
    std::optional<ValueDifference> values;
};

/// Each list is in name order, and has the names that the later state gives or would give.
struct PrefixDifference {
    /// How many tensors the two states have between them.
    std::size_t compared = 0;
    std::vector<std::string> added;
    std::vector<std::string> removed;
    std::vector<TensorChange> changed;
};

struct ForkInfo {
    std::string prefix;
    std::string origin;
    /// The commit that made the fork or last merged it. What was under `prefix` then is its *base*.
    std::uint64_t commit = 0;
};

/// Something that a fork and its origin changed differently.
struct MergeConflict {
    enum class Kind : std::uint8_t {
        added,    ///< Both added the name.
        removed,  ///< One removed the tensor, and the other changed it.
        type,     ///< One changed its type in more than its rows, and the other changed it too.
        elements,
        attrs,
        dims,
    };

    /// In the origin.
    std::string name;
    Kind kind = Kind::elements;
    Places elements{};
    std::vector<std::string> attrs{};
};

/// What a merge did to the origin's names.
struct MergeReport {
    std::string origin;
    std::vector<std::string> added;
    std::vector<std::string> removed;
    std::vector<std::string> changed;
    std::vector<MergeConflict> conflicts;
};

/// The `conflict` of a merge that was told to prefer neither side.
class UnsettledMerge : public Error {
public:
    explicit UnsettledMerge(MergeReport report);

    const std::vector<MergeConflict>& conflicts() const { return report_->conflicts; }

private:
    /// Shared, so that copying the exception cannot throw.
    std::shared_ptr<const MergeReport> report_;
};

std::string_view name_of(MergeConflict::Kind kind);

/// The smallest box around them, in NumPy's subscripts: "0:2,5:6".
std::string slice_around(const Places& places);

}  // namespace eindb::storage
