#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/catalog.h"
#include "storage/base/coding.h"
#include "storage/catalog/packing.h"

namespace eindb::storage {

/// Everything about one version of a tensor but its values.
struct Version {
    /// The tensor's id, which follows it through renames and is never reused.
    std::uint64_t tensor = 0;
    /// 0 until the tensor's first commit.
    std::uint64_t number = 0;
    std::uint64_t commit = 0;
    std::int64_t time = 0;
    /// The commit since which the tensor has had the name that it was found by; not in the row.
    std::uint64_t named_at = 0;

    /// Replacing a tensor starts a generation, and each commit that changes its values makes an
    /// edition. Both are ids that only grow.
    std::uint64_t generation = 0;
    std::uint64_t edition = 0;

    TensorType type;
    Packing packing;
    Index entries = 0;
    std::uint64_t stored_bytes = 0;

    Chain chain = Chain::sync;
    std::string attrs = "{}";
    std::optional<std::vector<std::string>> dims;
    std::optional<std::string> message;
    /// The named token that wrote it.
    std::optional<std::string> author;

    /// Whether the changes count from zeros, rather than from the version before.
    bool whole = false;
    /// SHA-256 digests on a `block` chain, and otherwise empty.
    std::string changes;
    std::string previous;
    std::string hash;

    bool is_sparse() const { return type.layout == Layout::sparse; }
};

/// A row of a tensor's list of versions. A gap stands where versions are gone or the tensor was
/// dropped, so that the version before it does not seem to have lasted longer than it did.
struct VersionRow {
    /// A gap has only the first four members.
    Version version;
    bool is_gap = false;

    static std::string encode(const Version& version);
    static std::string encode_gap(std::uint64_t number, std::int64_t time);
    static VersionRow decode(std::string_view key, std::string_view value);
};

/// The shape, attrs, dims and message, in the bytes that both a row and a chain's hash hold.
std::string encode_description(const Version& version);

}  // namespace eindb::storage
