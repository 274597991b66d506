#include "storage/transactions/rebase.h"

#include <algorithm>
#include <utility>

#include "storage/values/element_write.h"
#include "storage/values/sparse_read.h"
#include "storage/values/sparse_write.h"

namespace eindb::storage {
namespace {

/// One tensor, as the draft found it and as it is now.
struct ThenAndNow {
    WorkingState then;
    WorkingState now;
};

bool same_description(const Version& a, const Version& b) {
    return a.tensor == b.tensor && a.generation == b.generation && a.type == b.type &&
           a.chain == b.chain && a.dims == b.dims && a.attrs == b.attrs;
}

bool same_generation(const WorkingState& a, const WorkingState& b) {
    return a.version->generation == b.version->generation;
}

bool same_table(const WorkingState& a, const WorkingState& b) {
    if (a.table || b.table) return a.table && b.table && a.table->identity() == b.table->identity();
    return a.origin->edition == b.origin->edition;
}

/// Why the draft cannot follow, or null. `mine` is what the draft makes of the tensor that had the
/// name, and is null if it drops that tensor or leaves it alone.
const char* conflict_over(const Draft& draft, const std::string& name, const ThenAndNow& states,
                          const WorkingState* mine) {
    const auto& [then, now] = states;
    if (!then && !now) return nullptr;
    if (!then) return "created";
    if (!now) return "deleted";

    const bool is_snapshot = draft.reads.isolation == Isolation::snapshot;
    const bool keeps_description =
        mine != nullptr && same_description(*mine->version, *then.version);
    const bool fits = is_snapshot && keeps_description
                          ? same_generation(then, now)
                          : same_description(*then.version, *now.version);
    if (!fits) return "replaced, resized or described";

    // With reads unchecked, replacing or dropping a tensor would otherwise lose another's update.
    const bool overwrites_all = is_snapshot && (mine == nullptr || !same_generation(*mine, then));
    if ((overwrites_all || draft.reads.versions.contains(name)) &&
        (then.number() != now.number() || !same_table(then, now))) {
        return "written";
    }
    const auto footprint = draft.reads.footprints.find(then.version->generation);
    if (footprint == draft.reads.footprints.end() || same_table(then, now)) return nullptr;
    const Blobs& blobs = draft.base.store().blobs;
    return footprint->second.differs(blobs, then.content(blobs), now.content(blobs))
               ? "changed, in elements that this transaction uses,"
               : nullptr;
}

/// The table of `mine`, whose values `now` has changed too, though in other elements.
SlotTable merged_values(Blobs& blobs, const WorkingState& mine, const ThenAndNow& states) {
    const Content before = states.then.content(blobs);
    const Content after = mine.content(blobs);
    const Content theirs = states.now.content(blobs);
    if (after.is_sparse()) {
        return write_page_entries(blobs, after.with(theirs.table),
                                  *entry_differences(blobs, before, after), WriteOp::set);
    }
    // Only one side can have appended, and the result is packed as that side is.
    if (after.type.shape != before.type.shape)
        return write_block_differences(blobs, after, before, theirs);
    return write_block_differences(blobs, theirs, before, after);
}

void follow(Blobs& blobs, WorkingState& mine, const ThenAndNow& states) {
    const auto& [then, now] = states;
    if (same_generation(mine, then) && !same_table(then, now)) {
        mine.table = same_table(mine, then) ? now.table : merged_values(blobs, mine, states);
    }
    if (same_description(*mine.version, *then.version)) mine.version = now.version;
    mine.origin = now.origin;
    mine.written = mine.written || now.written;
    mine.prune_before = std::max(mine.prune_before, now.prune_before);
}

}  // namespace

LockSet Draft::lock_set() const {
    LockSet lock_set;
    for (const auto& [name, state] : changes) lock_set.written.insert(name);
    if (reads.isolation == Isolation::serializable) {
        lock_set.read = reads.names;
        lock_set.listed_prefixes = reads.prefixes;
    }
    // So that no commit of a token can follow the one that revokes it.
    if (const Grant* grant = rights.grant())
        lock_set.read.insert(document_name(grant->document_key));
    return lock_set;
}

Rebased rebase(const Draft& draft, const View& latest) {
    const bool checks_reads = draft.reads.isolation == Isolation::serializable;
    for (const std::string& prefix : draft.reads.prefixes) {
        if (!checks_reads || draft.base.names(prefix) == latest.names(prefix)) continue;
        return {.conflict = fmt::format("the names that start with '{}' have changed", prefix)};
    }
    std::map<std::uint64_t, const WorkingState*> changed;
    for (const auto& [name, state] : draft.changes) {
        if (state) changed.emplace(state.version->tensor, &state);
    }
    std::map<std::uint64_t, ThenAndNow> by_tensor;
    for (const std::string& name : draft.reads.names) {
        if (!checks_reads && !draft.changes.contains(name)) continue;
        const ThenAndNow states{draft.base.find(name), latest.find(name)};
        const WorkingState* mine = states.then ? changed[states.then.version->tensor] : nullptr;
        if (const char* change =
                with_tensor_name(name, [&] { return conflict_over(draft, name, states, mine); })) {
            return {.conflict = fmt::format("'{}' was {} by another", name, change)};
        }
        if (states.then) by_tensor.emplace(states.then.version->tensor, states);
    }

    Rebased result{.changes = draft.changes};
    for (auto& change : result.changes) {
        WorkingState& state = change.second;
        const auto states = state ? by_tensor.find(state.version->tensor) : by_tensor.end();
        if (states == by_tensor.end()) continue;
        with_tensor_name(change.first,
                         [&] { follow(latest.store().blobs, state, states->second); });
    }
    return result;
}

}  // namespace eindb::storage
