// Comparing, forking and merging prefixes.
//
// A fork is two records under one key: a document that names its origin, and a hold on the fork's
// own prefix, at the commit that made it or last merged it. That state is its base.

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/job.h"
#include "storage/transactions/past.h"
#include "storage/transactions/three_way.h"
#include "storage/transactions/workspace.h"

namespace eindb::storage {
namespace {

constexpr std::string_view fork_mark = "fork/";

std::string fork_key(std::string_view prefix) { return std::string(fork_mark).append(prefix); }

/// The names of both lists, which are in order.
std::vector<std::string> united(const std::vector<std::string>& a,
                                const std::vector<std::string>& b) {
    std::vector<std::string> all;
    std::ranges::set_union(a, b, std::back_inserter(all));
    return all;
}

void check_fork_prefixes(std::string_view origin, std::string_view fork) {
    if (!origin.starts_with(fork) && !fork.starts_with(origin)) return;
    fail(ErrorCode::bad_request,
         "'{:.255}' cannot be a fork of '{:.255}', since one starts with the other; use prefixes "
         "such as 'model/' and 'trial/'",
         fork, origin);
}

}  // namespace

/// The tensors under a prefix at one moment, by what follows the prefix in their names.
class Workspace::Subtree {
public:
    Subtree(Workspace& work, const PrefixState& state) : work_(work), prefix_(state.prefix) {
        if (is_now(state.when)) return;
        past_ = work.view_at(state.when);
        const std::string& held = past_->scope();
        if (held.starts_with(prefix_)) {
            scope_ = held.substr(prefix_.size());
        } else if (!prefix_.starts_with(held)) {
            fail(ErrorCode::not_found, "the tag '{}' holds '{}', and nothing under '{:.255}'",
                 state.when.tag.value_or(""), held, prefix_);
        }
    }

    /// What all its tensors' endings start with, if it is a tag that holds less than the prefix.
    const std::string& scope() const { return scope_; }
    std::string name(std::string_view ending) const { return prefix_ + std::string(ending); }

    /// Those that start with `start` and may be read, in order.
    std::vector<std::string> endings(std::string_view start = "") const {
        std::vector<std::string> found;
        if (!past_) {
            found = work_.names(name(start));
        } else if (!is_document(name(start))) {
            found = past_->names(name(start));
            std::erase_if(found, [&](const auto& each) { return !work_.rights_.may_read(each); });
        }
        for (std::string& each : found) each.erase(0, prefix_.size());
        return found;
    }

    /// The transaction then depends on its exact version, or on its absence.
    WorkingState find(std::string_view ending) const {
        check_job();
        if (past_) {
            return WorkingState::committed(past_version(work_.store_, name(ending), past_->commit(),
                                                        work_.view_.own_commit()));
        }
        WorkingState state = work_.find_tensor(name(ending));
        work_.context_->depend_on_version(name(ending));
        return state;
    }

private:
    Workspace& work_;
    std::string prefix_;
    std::optional<View> past_;
    std::string scope_;
};

PrefixDifference Workspace::diff(const PrefixState& from, const PrefixState& to) {
    const Subtree before(*this, from);
    const Subtree after(*this, to);
    // What a tag does not hold has not been added or removed.
    const auto [wide, narrow] = std::minmax(before.scope(), after.scope());
    if (!narrow.starts_with(wide)) {
        fail(ErrorCode::bad_request,
             "one tag holds '{}' and the other '{}'; to compare those, give them as "
             "from_prefix= and prefix=",
             before.name(before.scope()), after.name(after.scope()));
    }

    PrefixDifference found;
    const std::vector<std::string> old_endings = before.endings(narrow);
    const std::vector<std::string> new_endings = after.endings(narrow);
    for (const std::string& ending : united(old_endings, new_endings)) {
        ++found.compared;
        std::string name = after.name(ending);
        // Otherwise a tensor whose counterpart is hidden would pass for added or removed.
        rights_.require_read(before.name(ending));
        rights_.require_read(name);
        if (!std::ranges::binary_search(old_endings, ending)) {
            found.added.push_back(std::move(name));
        } else if (!std::ranges::binary_search(new_endings, ending)) {
            found.removed.push_back(std::move(name));
        } else if (std::optional<TensorChange> change = with_tensor_name(name, [&] {
                       return change_between(store_.blobs, before.find(ending), after.find(ending));
                   })) {
            change->name = std::move(name);
            found.changed.push_back(std::move(*change));
        }
    }
    return found;
}

void Workspace::require_own_commit() const {
    ensure(!context_->is_nested() && !has_changes(), "a fork or a merge is a commit of its own");
}

void Workspace::fork(const PrefixState& origin, std::string_view prefix, Chain chain) {
    require_own_commit();
    check_fork_prefixes(origin.prefix, prefix);
    require_write_access(prefix);
    // Otherwise the fork would silently be a part of what was asked for.
    rights_.require_read(origin.prefix);
    const Subtree source(*this, origin);
    const std::vector<std::string> endings = source.endings();
    if (endings.empty()) {
        fail(ErrorCode::not_found, "there is nothing to fork: no name {} with '{:.255}'",
             is_now(origin.when) ? "starts" : "started", origin.prefix);
    }
    if (const auto taken = names_under(prefix, "", 1); !taken.empty()) {
        fail(ErrorCode::conflict,
             "cannot fork to '{}', since '{}' exists; a fork needs a free prefix", prefix,
             taken.front());
    }

    for (const std::string& ending : endings) {
        Revision copy = with_tensor_name(source.name(ending), [&] {
            return Revision::copy_of(store_.blobs, source.find(ending));
        });
        const std::string name = std::string(prefix) + ending;
        revise(name, look_up(name), std::move(copy), chain);
    }
    put_document(fork_key(prefix), origin.prefix);
    put_hold(fork_key(prefix), Hold{std::string(prefix), Hold::own_commit});
}

MergeReport Workspace::merge(std::string_view prefix, std::optional<Prefer> prefer) {
    require_own_commit();
    // The base moves on for the whole fork, so none of it may be hidden from the merge.
    require_write_access(prefix);
    const ForkInfo info = existing_fork(prefix);
    if (!rights_.may_write(info.origin))
        fail(ErrorCode::forbidden, "this token may not write all of the origin of '{}'", prefix);
    const Subtree base(*this, {info.prefix, {.commit = info.commit}});
    const Subtree fork(*this, {info.prefix});
    const Subtree origin(*this, {info.origin});

    MergeReport report{.origin = info.origin};
    bool has_moved = false;
    const auto merge_tensor = [&](const std::string& ending) {
        const WorkingState then = base.find(ending);
        const WorkingState now = fork.find(ending);
        has_moved = has_moved || !then || !now || then.origin->tensor != now.origin->tensor ||
                    then.origin->commit != now.origin->commit;
        if (same_state(store_.blobs, then, now)) return;

        const std::string name = origin.name(ending);
        const WorkingState old = origin.find(ending);
        TensorMerge merged =
            merge_states(store_.blobs, then, old, now, prefer.value_or(Prefer::origin));
        for (MergeConflict& conflict : merged.conflicts) {
            conflict.name = name;
            report.conflicts.push_back(std::move(conflict));
        }
        if (merged.removes) {
            drop_keeping_history(name);
            report.removed.push_back(name);
        } else if (merged.revision) {
            revise(name, old, std::move(*merged.revision), now.version->chain);
            (old ? report.changed : report.added).push_back(name);
        }
    };
    for (const std::string& ending : united(base.endings(), fork.endings()))
        with_tensor_name(fork.name(ending), [&] { merge_tensor(ending); });

    if (!prefer && !report.conflicts.empty()) throw UnsettledMerge(std::move(report));
    if (has_moved) put_hold(fork_key(prefix), Hold{info.prefix, Hold::own_commit});
    return report;
}

std::optional<ForkInfo> Workspace::find_fork(std::string_view prefix) {
    if (!rights_.may_read(prefix)) return std::nullopt;
    std::optional<std::string> origin = document(fork_key(prefix));
    if (!origin) return std::nullopt;
    return ForkInfo{std::string(prefix), std::move(*origin), hold(fork_key(prefix)).value().commit};
}

ForkInfo Workspace::existing_fork(std::string_view prefix) {
    if (std::optional<ForkInfo> found = find_fork(prefix)) return std::move(*found);
    const std::string slashed = std::string(prefix) + '/';
    fail(ErrorCode::not_found, "'{:.255}' is not a fork{}", prefix,
         find_fork(slashed) ? fmt::format(", but '{}' is", slashed) : "");
}

std::vector<ForkInfo> Workspace::forks() {
    std::vector<ForkInfo> found;
    for (const std::string& key : document_keys(fork_mark)) {
        std::optional<ForkInfo> each = find_fork(key.substr(fork_mark.size()));
        if (each && rights_.may_read(each->origin)) found.push_back(std::move(*each));
    }
    return found;
}

void Workspace::unfork(std::string_view prefix) {
    require_write_access(prefix);
    const std::string key = fork_key(existing_fork(prefix).prefix);
    put_document(key, std::nullopt);
    put_hold(key, std::nullopt);
}

}  // namespace eindb::storage
