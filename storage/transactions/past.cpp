#include "storage/transactions/past.h"

#include <algorithm>

#include "core/base/job.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

std::optional<std::string> hex_unless_empty(const std::string& digest) {
    return digest.empty() ? std::nullopt : std::optional(to_hex(digest));
}

VersionInfo describe_version(const Version& version) {
    return {.version = version.number,
            .commit = version.commit,
            .unix_microseconds = version.time,
            .hash = hex_unless_empty(version.hash),
            .previous = hex_unless_empty(version.previous),
            .message = version.message,
            .author = version.author,
            .shape = version.type.shape,
            .whole = version.whole};
}

}  // namespace

std::uint64_t commit_of(Store& store, const When& when) {
    const std::uint64_t last = store.timeline.last_commit();
    if (when.commit) {
        if (*when.commit <= last) return *when.commit;
        fail(ErrorCode::not_found, "there is no commit {} yet; the latest is {}", *when.commit,
             last);
    }
    ensure(when.unix_microseconds.has_value(), "a point in the past is a commit or a time");
    if (*when.unix_microseconds >= store.timeline.last_time()) return last;
    return std::min(last, commit_at_time(store.rows, *when.unix_microseconds));
}

void refuse_unknown_tag(std::string_view name) {
    fail(ErrorCode::not_found, "there is no tag named '{:.255}'", name);
}

void require_tag_readable(std::string_view name, const Hold& tag, const Rights& rights) {
    if (!rights.readable_under(tag.prefix).empty()) return;
    fail(ErrorCode::forbidden, "the token '{}' may not read what the tag '{}' holds",
         rights.author().value_or(""), name);
}

Hold state_of(Store& store, const When& when) {
    if (!when.tag) return {.commit = commit_of(store, when)};
    const std::shared_ptr<const Holds> holds = store.timeline.holds();
    const auto found = holds->all().find(document_name(Hold::document_key(tag_key(*when.tag))));
    if (found == holds->all().end()) refuse_unknown_tag(*when.tag);
    return found->second;
}

VersionPtr kept_version(Store& store, std::uint64_t tensor, std::uint64_t commit,
                        std::optional<std::uint64_t> own_commit) {
    // This row is the last of a dropped tensor's to go, so it is the first to be read.
    const std::uint64_t oldest = first_kept(store.rows, tensor);
    std::optional<Version> version = version_at(store.rows, tensor, commit);
    if (!version) return nullptr;

    const auto is_seen_from = [&](std::optional<std::uint64_t> other) {
        const auto there = other ? version_at(store.rows, tensor, *other) : std::nullopt;
        return there && there->commit == version->commit;
    };
    const auto is_held = [&] {
        const std::vector<std::uint64_t> held = store.timeline.holds()->commits_of(tensor);
        const auto first = std::ranges::lower_bound(held, version->commit);
        return first != held.end() && is_seen_from(*first);
    };
    const bool kept = is_kept_by_chain(*version, oldest) ||
                      is_seen_from(store.timeline.last_commit()) || is_seen_from(own_commit) ||
                      is_seen_from(store.timeline.first_snapshot_from(version->commit)) ||
                      is_held();
    return kept ? std::make_shared<const Version>(std::move(*version)) : nullptr;
}

VersionPtr past_version(Store& store, std::string_view name, std::uint64_t commit,
                        std::optional<std::uint64_t> own_commit) {
    const auto [tensor, since] = tensor_named(store.rows, name, commit);
    if (tensor == 0) return nullptr;
    if (const VersionPtr kept = kept_version(store, tensor, commit, own_commit)) {
        auto version = std::make_shared<Version>(*kept);
        version->named_at = since;
        return version;
    }
    fail(ErrorCode::version_gone,
         "the state of '{}' at commit {} is no longer kept; a block chain, a tag or a snapshot "
         "keeps the past",
         name, commit);
}

HistoryPage history_of(Store& store, const Version& newest, std::optional<std::uint64_t> before,
                       std::size_t limit) {
    const std::uint64_t oldest = first_kept(store.rows, newest.tensor);
    std::uint64_t start = newest.commit;
    if (before && *before <= newest.number) {
        const auto first =
            *before > 1 ? version_numbered(store.rows, newest, *before - 1) : std::nullopt;
        if (!first) return {};
        start = first->commit;
    }

    HistoryPage page;
    RowCursor cursor(store.rows, keys::version(newest.tensor, start),
                     past_prefix(keys::versions(newest.tensor)));
    while (const Row* found = cursor.next()) {
        check_job();
        const auto [version, is_gap] = VersionRow::decode(found->key, found->value);
        const bool kept = is_kept_by_chain(version, oldest);
        if (is_gap || !(kept || version.commit == newest.commit)) break;
        if (page.versions.size() == limit) {
            page.next = version.number + 1;
            break;
        }
        page.versions.push_back(describe_version(version));
    }
    return page;
}

}  // namespace eindb::storage
