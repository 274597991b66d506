#pragma once

// Reading versions other than the current one. A version may be read if it is current, is kept by
// a `block` chain, or is seen by a hold, by a snapshot or by the reader's `own_commit`. That
// never depends on how far the reclaimer has got. Pin first and ask after, and it then stays.

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/commit/store.h"
#include "storage/transactions/transaction.h"

namespace eindb::storage {

/// The commit that a `When` with a commit or a time stands for. Throws `not_found` for the future.
std::uint64_t commit_of(Store& store, const When& when);

/// The key of the hold that is the tag `name`.
inline std::string tag_key(std::string_view name) { return "tag/" + std::string(name); }
[[noreturn]] void refuse_unknown_tag(std::string_view name);
/// A tag is for those who may read some of what it holds. Throws `forbidden`.
void require_tag_readable(std::string_view name, const Hold& tag, const Rights& rights);

/// The commit that a `When` with a commit, a time or a tag stands for now, and the prefix of the
/// names that it shows. Throws `not_found`.
Hold state_of(Store& store, const When& when);

/// The version of `tensor` at a pinned commit; null if it may not be read.
VersionPtr kept_version(Store& store, std::uint64_t tensor, std::uint64_t commit,
                        std::optional<std::uint64_t> own_commit);

/// Null if `name` stood for nothing at that pinned commit. Throws `version_gone`.
VersionPtr past_version(Store& store, std::string_view name, std::uint64_t commit,
                        std::optional<std::uint64_t> own_commit);

/// `newest`, which is pinned, and the versions that its chain keeps before it.
HistoryPage history_of(Store& store, const Version& newest, std::optional<std::uint64_t> before,
                       std::size_t limit);

}  // namespace eindb::storage
