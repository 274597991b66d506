#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/catalog.h"
#include "core/tensor/staging.h"
#include "storage/transactions/forks.h"
#include "storage/transactions/history.h"
#include "storage/transactions/rights.h"

namespace eindb::storage {

/// The most text in one tensor's attrs, or in one document.
inline constexpr std::size_t max_attrs_bytes = std::size_t{4} << 20U;

struct InfoPatch {
    /// A JSON object, applied as a merge patch (RFC 7396): null removes a member.
    std::optional<std::string> attrs;
    /// One name for each axis; the inner empty value removes the names.
    std::optional<std::optional<std::vector<std::string>>> dims;
    /// `sync` can become `block`. The reverse throws `conflict`.
    std::optional<Chain> chain;
};

enum class UploadKind : std::uint8_t { replacement, part };

struct TensorPage {
    std::vector<TensorInfo> tensors;
    std::optional<std::string> next;  ///< The `after` of the next page.
};

/// One kept version. Hashes are lowercase hex, and empty on a `sync` chain.
struct VersionInfo {
    std::uint64_t version = 0;
    std::uint64_t commit = 0;
    std::int64_t unix_microseconds = 0;
    std::optional<std::string> hash;
    std::optional<std::string> previous;  ///< Also empty where a chain starts.
    std::optional<std::string> message;
    std::optional<std::string> author;  ///< The named token that wrote it.
    Shape shape;
    /// Whether the hash covers all values, rather than those that differ from the version before.
    bool whole = false;
};

struct HistoryPage {
    std::vector<VersionInfo> versions;  ///< Newest first.
    std::optional<std::uint64_t> next;  ///< The `before` of the next page.
};

/// What `verify` read and found sound.
struct Verification {
    std::uint64_t versions = 0;
    std::uint64_t hashes = 0;
    std::uint64_t bytes = 0;
};

/// One snapshot of the database, plus its own writes. One thread uses it at a time. The tensors
/// that it returns suit any threads, and stay readable for as long as they are held, whatever is
/// written, pruned or dropped meanwhile.
///
/// An empty `When` means the transaction's own view. A commit or version that has not happened yet
/// is `not_found`. A name outside its rights is `forbidden` whether or not it exists, and is left
/// out of every list.
class Transaction : public Catalog {
public:
    /// The commit that the transaction sees; 0 in a new database.
    virtual std::uint64_t snapshot() const = 0;
    virtual const Rights& rights() const = 0;

    /// Unlike `find`, which lets others write the tensor's values meanwhile, this makes the
    /// transaction depend on the exact version, or on its absence. Check preconditions with it.
    virtual std::optional<TensorInfo> find_exact(std::string_view name) = 0;
    /// Up to `limit` tensors whose names come after `after`.
    virtual TensorPage list(std::string_view prefix, std::string_view after, std::size_t limit) = 0;

    /// Up to `limit` committed versions older than `before`.
    virtual HistoryPage history(std::string_view name, std::optional<std::uint64_t> before,
                                std::size_t limit) = 0;
    /// Reads every kept version from disk. Throws `corrupt_data`, naming what is damaged.
    virtual Verification verify(std::string_view name) = 0;

    /// Makes a new version. Throws `bad_request` for attrs or dims that do not fit.
    virtual TensorInfo update_info(std::string_view name, const InfoPatch& patch) = 0;
    /// Drops the versions older than `before`, but never the current one.
    virtual void prune(std::string_view name, std::uint64_t before) = 0;
    /// Writes the tensors under `prefix`, as they were at `when`, as new versions.
    virtual std::vector<TensorInfo> revert(std::string_view prefix, const When& when) = 0;
    /// Drops the versions under `prefix` that no commit from `before` on sees, those kept by
    /// `drop_keeping_history` too. Returns how many tensors it looked at.
    virtual std::size_t prune_prefix(std::string_view prefix, std::uint64_t before) = 0;
    /// Frees the name, but the past of a `block` tensor stays readable until it is pruned.
    virtual void drop_keeping_history(std::string_view name) = 0;

    /// Up to `limit` commits older than `before` of which something under `prefix` is still kept.
    virtual LogPage log(std::string_view prefix, std::optional<std::uint64_t> before,
                        std::size_t limit) = 0;
    /// How the names under `prefix` differ between the commit `since` and `snapshot`. It needs no
    /// version of then, so any commit will do. Only for a view of the present.
    virtual NameChanges changes(std::string_view prefix, std::uint64_t since) = 0;

    /// A tag names the tensors under a prefix at one commit, and keeps them readable. At a tag, no
    /// other name exists. Returns how many it holds. Throws `conflict` if the name is taken, and
    /// `version_gone`.
    virtual std::size_t create_tag(std::string_view name, std::string_view prefix,
                                   const When& when) = 0;
    /// Both throw `not_found`. Time and message are known once the tag is committed.
    virtual TagInfo tag(std::string_view name) = 0;
    virtual void drop_tag(std::string_view name) = 0;
    /// In name order.
    virtual std::vector<TagInfo> tags() = 0;

    /// These cost what differs, and not what is stored.
    virtual PrefixDifference diff(const PrefixState& from, const PrefixState& to) = 0;
    /// Copies `origin` to a free prefix, and keeps the copies readable as the fork's base. This and
    /// `merge` must be all that their commit writes, since the base is that commit's state.
    virtual void fork(const PrefixState& origin, std::string_view prefix, Chain chain) = 0;
    /// Makes the fork's changes since its base in its origin too, and moves the base to now.
    /// Without `prefer`, conflicts throw `UnsettledMerge`.
    virtual MergeReport merge(std::string_view prefix, std::optional<Prefer> prefer) = 0;
    /// Forgets a fork's origin and base, and leaves its tensors. This and `merge` throw
    /// `not_found`.
    virtual void unfork(std::string_view prefix) = 0;
    virtual std::optional<ForkInfo> find_fork(std::string_view prefix) = 0;
    /// In the order of their prefixes.
    virtual std::vector<ForkInfo> forks() = 0;

    /// The same as `Database::stager`.
    virtual Stager& stager() = 0;
    /// As `stager`, for values that will be written to `name` with these options. The result may
    /// outlive the transaction, and holds no more than that tensor's present version.
    virtual std::shared_ptr<Stager> stager_for(std::string_view name, const PutOptions& options,
                                               UploadKind kind) = 0;

    /// Tensors that are read from now on offer no stored statistics, so that all is computed.
    virtual void ignore_statistics() = 0;

    /// Documents are texts under keys of their own, which commit and back up as tensors do. A key
    /// is up to 1,024 bytes other than 0. Rights do not cover them: their users must check.
    virtual std::optional<std::string> document(std::string_view key) = 0;
    virtual std::vector<std::string> document_keys(std::string_view prefix) = 0;
    /// No text removes the document, if there is one.
    virtual void put_document(std::string_view key, std::optional<std::string_view> text) = 0;
};

}  // namespace eindb::storage
