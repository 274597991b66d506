#include "storage/transactions/rebase.h"

#include <algorithm>
#include <utility>

#include "storage/values/dense_write.h"
#include "storage/values/sparse_read.h"
#include "storage/values/sparse_write.h"

namespace eindb::storage {
namespace {

/// One tensor, as the draft found it and as it is now.
struct Drift {
    State then;
    State now;
};

bool same_description(const Version& a, const Version& b) {
    return a.tensor == b.tensor && a.generation == b.generation && a.type == b.type &&
           a.chain == b.chain && a.dims == b.dims && a.attrs == b.attrs;
}

bool same_table(const State& a, const State& b) {
    if (a.table || b.table) return a.table && b.table && a.table->identity() == b.table->identity();
    return a.origin->edition == b.origin->edition;
}

/// Why the draft cannot follow, or null.
const char* conflict_over(const Draft& draft, const std::string& name, const Drift& drift) {
    const auto& [then, now] = drift;
    if (!then && !now) return nullptr;
    if (!then) return "created";
    if (!now) return "deleted";
    if (!same_description(*then.version, *now.version)) return "replaced, resized or described";
    if (draft.dependencies.versions.contains(name) &&
        (then.number() != now.number() || !same_table(then, now))) {
        return "written";
    }
    const auto footprint = draft.dependencies.footprints.find(then.version->generation);
    if (footprint == draft.dependencies.footprints.end() || same_table(then, now)) return nullptr;
    const Blobs& blobs = draft.base.store().blobs;
    return footprint->second.differs(blobs, then.content(blobs), now.content(blobs))
               ? "changed, in elements that this transaction uses,"
               : nullptr;
}

SlotTable merged_values(Blobs& blobs, const State& mine, const Drift& drift) {
    const Content before = drift.then.content(blobs);
    const Content after = mine.content(blobs);
    const Content target = after.with(drift.now.content(blobs).table);
    if (!target.is_sparse()) return write_block_differences(blobs, target, before, after);
    return write_page_entries(blobs, target, *entry_differences(blobs, before, after),
                              WriteOp::set);
}

void follow(Blobs& blobs, State& mine, const Drift& drift) {
    const auto& [then, now] = drift;
    if (mine.version->generation == then.version->generation && !same_table(then, now)) {
        mine.table = same_table(mine, then) ? now.table : merged_values(blobs, mine, drift);
    }
    mine.origin = now.origin;
    mine.written = mine.written || now.written;
    mine.prune_before = std::max(mine.prune_before, now.prune_before);
}

}  // namespace

Claims Draft::claims() const {
    Claims claims{.read = dependencies.names, .listed_prefixes = dependencies.prefixes};
    for (const auto& [name, state] : changes) claims.written.insert(name);
    return claims;
}

Rebased rebase(const Draft& draft, const View& latest) {
    for (const std::string& prefix : draft.dependencies.prefixes) {
        if (draft.base.names(prefix) == latest.names(prefix)) continue;
        return {.conflict = fmt::format("the names that start with '{}' have changed", prefix)};
    }
    std::map<std::uint64_t, Drift> drifts;
    for (const std::string& name : draft.dependencies.names) {
        const Drift drift{draft.base.find(name), latest.find(name)};
        if (const char* change = blaming(name, [&] { return conflict_over(draft, name, drift); })) {
            return {.conflict = fmt::format("'{}' was {} by another", name, change)};
        }
        if (drift.then) drifts.emplace(drift.then.version->tensor, drift);
    }

    Rebased result{.changes = draft.changes};
    for (auto& change : result.changes) {
        State& state = change.second;
        const auto drift = state ? drifts.find(state.version->tensor) : drifts.end();
        if (drift == drifts.end()) continue;
        blaming(change.first, [&] { follow(latest.store().blobs, state, drift->second); });
    }
    return result;
}

}  // namespace eindb::storage
