#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/commit/store.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// What a name stands for in a transaction: nothing, a committed version, or changes to one.
struct WorkingState {
    /// The id, generation, type, packing, chain, attrs and dims. Null if there is no tensor.
    VersionPtr version;
    /// The committed version that this follows. Null for a new tensor.
    VersionPtr origin;
    /// The values, if they have been written; otherwise they are those of `origin`.
    std::optional<SlotTable> table;
    /// Whether committing makes a new version.
    bool written = false;
    std::uint64_t prune_before = 0;
    bool renamed = false;

    static WorkingState committed(const VersionPtr& version) { return {version, version}; }

    explicit operator bool() const { return version != nullptr; }
    std::uint64_t number() const { return (origin ? origin->number : 0) + (written ? 1 : 0); }

    Content content(const Blobs& blobs) const;
    TensorInfo info(std::string_view name) const;
    /// Makes `version` a copy that no other state shares, and returns it for the caller to change.
    Version& redescribe();
};

/// By name.
using WorkingStates = std::map<std::string, WorkingState>;

/// The database at a pinned commit, with uncommitted changes laid over it. Copies are cheap.
class View {
public:
    /// A commit is `intact` if it was pinned while it was the latest or had a snapshot. Of any
    /// other, some versions may be gone. Only the names that start with `scope` exist in the view.
    View(Store& store, std::uint64_t commit, bool intact, std::string scope = {})
        : store_(&store), commit_(commit), intact_(intact), scope_(std::move(scope)) {}

    Store& store() const { return *store_; }
    std::uint64_t commit() const { return commit_; }
    /// The commit whose versions this view's owner may read even if they are no longer kept.
    std::optional<std::uint64_t> own_commit() const {
        return intact_ ? std::optional(commit_) : std::nullopt;
    }

    const std::string& scope() const { return scope_; }

    /// Throws `version_gone`.
    WorkingState find(std::string_view name) const;
    /// Up to `limit` names that start with `prefix` and do not sort before `from`.
    std::vector<std::string> names(std::string_view prefix, std::string_view from = "",
                                   std::size_t limit = SIZE_MAX) const;

    void change(const WorkingStates& states);
    WorkingStates changes() const;

private:
    Store* store_;
    std::uint64_t commit_;
    bool intact_;
    std::string scope_;
    PersistentMap<std::shared_ptr<const WorkingState>> changes_;
};

}  // namespace eindb::storage
