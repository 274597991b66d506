#include "storage/commit/prepared_commit.h"

#include "storage/catalog/keys.h"
#include "storage/values/chain.h"

namespace eindb::storage {

void PreparedCommit::stamp(std::uint64_t commit, std::int64_t time) {
    note.time = time;
    WriteBatch& rows = edit.rows;
    const std::string commit_bytes = Encoder().number(commit).take();

    for (const std::shared_ptr<Version>& version : versions) {
        version->commit = commit;
        version->time = time;
        if (version->chain == Chain::block) version->hash = digest_version(*version);
        rows.put(keys::version(version->tensor, commit), VersionRow::encode(*version));
        rows.put(keys::time(time, version->tensor), commit_bytes);
    }
    for (const VersionPtr& last : dropped) {
        rows.put(keys::version(last->tensor, commit),
                 VersionRow::encode_gap(last->number + 1, time));
        rows.put(keys::first_kept(last->tensor), Encoder().number(none_kept).take());
    }
    for (const auto& [name, version] : rebound) {
        if (version) version->named_at = commit;
        rows.put(keys::binding(name, commit),
                 Encoder().number(version ? version->tensor : 0).take());
    }
    if (!rebound.empty()) rows.put(keys::time(time, 0), note.encode(commit));
    for (auto& [tensor, task] : tasks) {
        task.commit = commit;
        rows.put(keys::sweep_mark(tensor, commit), "");
    }
    if (after_stamp) after_stamp(commit, time);
}

std::uint64_t PreparedCommit::stamped_bytes() const {
    constexpr std::uint64_t per_version = 160;
    constexpr std::uint64_t per_drop = 52;
    constexpr std::uint64_t per_short_row = 18;
    std::uint64_t bytes = edit.rows.bytes() + per_version * versions.size() +
                          per_drop * dropped.size() + per_short_row * tasks.size();
    for (const auto& [name, version] : rebound) bytes += name.size() + per_short_row;
    return bytes;
}

}  // namespace eindb::storage
