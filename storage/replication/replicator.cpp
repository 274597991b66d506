#include "storage/replication/replicator.h"

#include "storage/catalog/keys.h"
#include "storage/replication/inbox.h"
#include "storage/replication/stream_reader.h"
#include "storage/replication/stream_writer.h"

namespace eindb::storage {

Replicator::Replicator(Store& store) : store_(store) {
    store_.sweeps.set_paused(store_.options.is_replica);
    try {
        if (store_.options.is_replica) {
            const Inbox settled(store_);
        } else {
            Inbox::clear(store_);
        }
    } catch (const Error& error) {
        // Discarding can wait for the next start, but half a landing must not be written upon.
        if (error.code() != ErrorCode::disk_full || store_.rows.get(keys::inbox_landing())) throw;
    }
}

StreamPosition Replicator::position() const { return position_of(store_); }

void Replicator::check_history(const StreamPosition& earlier) const {
    if (const std::optional<std::string> reason = divergence(store_, earlier))
        fail(ErrorCode::conflict, "{}", *reason);
}

std::unique_ptr<ChangeStream> Replicator::changes_since(const StreamPosition& from,
                                                        const std::optional<Bookmark>& bookmark) {
    bool is_in_doubt = false;
    store_.committer.between_commits([&](bool in_doubt) { is_in_doubt = in_doubt; });
    if (is_in_doubt) store_.committer.ensure_writable();
    check_history(from);
    const bool is_of_use = bookmark && !divergence(store_, bookmark->target);
    return write_stream(store_.blobs, Cut::take(store_, from), is_of_use ? bookmark : std::nullopt);
}

std::unique_ptr<ChangeApplier> Replicator::apply() {
    ensure(store_.options.is_replica, "only a replica applies changes");
    store_.committer.ensure_writable();
    return read_stream(store_, leader_pins_);
}

std::optional<Bookmark> Replicator::bookmark() const { return Inbox::bookmark(store_); }

}  // namespace eindb::storage
