#include "storage/replication/cut.h"

#include <utility>

#include "storage/catalog/keys.h"

namespace eindb::storage {

StreamPosition position_of(const Store& store) {
    const Counters last = store.timeline.last();
    if (last.commit == 0) return {};
    const Lineage& lineage = store.committer.lineage();
    return {lineage.database(), lineage.term_of(last.commit), last.commit, last.time,
            last.edition_floor};
}

std::optional<std::string> divergence(const Store& store, const StreamPosition& earlier) {
    if (earlier == StreamPosition()) return std::nullopt;
    const StreamPosition own = position_of(store);
    if (own.commit == 0)
        return fmt::format("the copy is at commit {}, and its source is empty", earlier.commit);
    if (earlier.database != own.database) return "the copy is of another database than its source";
    if (earlier.commit > own.commit) {
        return fmt::format("the copy is at commit {}, and its source only at commit {}",
                           earlier.commit, own.commit);
    }
    if (earlier.term != store.committer.lineage().term_of(earlier.commit)) {
        return fmt::format(
            "the copy and its source were written to separately, and each has a commit {} of its "
            "own",
            earlier.commit);
    }
    if (earlier.time > own.time) return "the copy's last commit is later than its source's";
    return std::nullopt;
}

Cut Cut::take(Store& store, const StreamPosition& from) {
    Cut cut{.head = {.from = from}};
    std::optional<Journal::Entries> recent;
    {
        const auto rules = store.sweeps.lock_rules();
        store.committer.between_commits([&](bool in_doubt) {
            if (in_doubt || store.rows.get(keys::inbox_landing()))
                fail(ErrorCode::busy, "the catalog is recovering from a failure of the disk");
            cut.head.target = position_of(store);
            cut.head.next_id = store.timeline.last().next_id;
            cut.head.terms = store.committer.lineage().terms_from(from.commit);
            cut.rows = store.rows.freeze();
            cut.kept_blocks = store.committer.keep_blocks_since(from.commit);
            recent = store.committer.journal().since(from.commit);
            cut.head.snapshots = store.timeline.snapshot_commits();
            if (store.sweeps.is_paused()) return;
            // Snapshots come first, since a pin may take over from one but never the reverse.
            cut.head.pinned = store.timeline.pinned_states();
            for (const std::uint64_t commit : cut.head.snapshots)
                cut.head.pinned->emplace_back(Timeline::every_tensor, commit);
        });
    }
    cut.head.is_listing = !recent;
    if (recent) cut.recent.emplace(std::move(*recent));
    return cut;
}

}  // namespace eindb::storage
