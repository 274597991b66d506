#pragma once

// Reads of the catalog as of a commit. They say what the rows hold; whether a version may still be
// read, and keeping it meanwhile, is the caller's concern.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/catalog/row_store.h"
#include "storage/catalog/version.h"

namespace eindb::storage {

/// Documents are kept as the attrs of empty tensors, under names that no real tensor can have.
inline constexpr char document_mark = '\1';
/// Documents sort before this, and tensors do not.
inline constexpr std::string_view past_documents = "\2";

inline bool is_document(std::string_view name) { return name.starts_with(document_mark); }
inline std::string document_name(std::string_view key) { return document_mark + std::string(key); }

/// What a commit leaves for the next.
struct Counters {
    std::uint64_t commit = 0;
    std::int64_t time = 0;
    std::uint64_t next_id = 1;
    /// Later commits make no edition below this.
    std::uint64_t edition_floor = 0;

    std::string encode() const;
    static Counters load(const RowStore& rows);
};

/// What is kept of a commit that changed names, since it may have made no version.
struct CommitNote {
    std::int64_t time = 0;
    std::optional<std::string> message;
    std::optional<std::string> author;

    /// The value of the row that gives the commit at its time.
    std::string encode(std::uint64_t commit) const;
    /// `latest` is the time of that commit, or of any after it.
    static CommitNote load(const RowStore& rows, std::uint64_t commit, std::int64_t latest);
};

/// The `first_kept` of a dropped tensor.
inline constexpr std::uint64_t none_kept = UINT64_MAX;

/// What a name stood for at some commit.
struct NameBinding {
    /// Its id, or 0 if there was none.
    std::uint64_t tensor = 0;
    /// The commit that gave it the name.
    std::uint64_t since = 0;
};

NameBinding tensor_named(const RowStore& rows, std::string_view name, std::uint64_t commit);

/// Up to `limit` names that start with `prefix` and do not sort before `from`.
std::vector<std::string> names_at(const RowStore& rows, std::string_view prefix,
                                  std::string_view from, std::size_t limit, std::uint64_t commit);

/// The stretch of commits during which a name stood for one tensor.
struct Tenure {
    std::string name;
    std::uint64_t tensor = 0;
    std::uint64_t since = 0;
    /// The commit that took the name away.
    std::uint64_t until = UINT64_MAX;

    bool lasts() const { return until == UINT64_MAX; }
};

/// Visits every tenure under `prefix` that is known as of `commit`, apart from those of documents.
void for_each_tenure(const RowStore& rows, std::string_view prefix, std::uint64_t commit,
                     const std::function<void(const Tenure&)>& visit);

/// The row that holds at `commit`, which may be a gap.
std::optional<VersionRow> version_row_at(const RowStore& rows, std::uint64_t tensor,
                                         std::uint64_t commit);

/// Empty if the version that was current at `commit` is gone.
std::optional<Version> version_at(const RowStore& rows, std::uint64_t tensor, std::uint64_t commit);

/// The version of `current`'s tensor that has a smaller `number`; empty if it is gone.
std::optional<Version> version_numbered(const RowStore& rows, const Version& current,
                                        std::uint64_t number);

/// The number of the oldest version that has not been pruned, as of now.
std::uint64_t first_kept(const RowReader& rows, std::uint64_t tensor);

/// `oldest` is the tensor's `first_kept`.
inline bool is_kept_by_chain(const Version& version, std::uint64_t oldest) {
    return version.chain == Chain::block && version.number >= oldest;
}

/// A commit at which everything that is still kept was as it was at `time`.
std::uint64_t commit_at_time(const RowStore& rows, std::int64_t time);

}  // namespace eindb::storage
