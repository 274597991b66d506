#pragma once

// Reading versions other than the current one. A version may be read if it is current, is kept by
// a `block` chain, or is seen by a snapshot or by the reader's `own_commit`. That
// never depends on how far the reclaimer has got. Pin first and ask after, and it then stays.

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/commit/store.h"
#include "storage/transactions/transaction.h"

namespace eindb::storage {

/// The commit that a `When` with a commit or a time stands for. Throws `not_found` for the future.
std::uint64_t commit_of(Store& store, const When& when);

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
