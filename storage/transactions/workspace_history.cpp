// Listing, checking, bringing back and pruning the past.

#include <algorithm>
#include <utility>

#include "core/base/job.h"
#include "storage/transactions/commit_log.h"
#include "storage/transactions/past.h"
#include "storage/transactions/verifier.h"
#include "storage/transactions/workspace.h"

namespace eindb::storage {
namespace {

/// A tensor that loses its name and keeps its history is renamed to a document's key: this, its
/// last name, a byte that no name holds, and its id.
constexpr std::string_view former_mark = "former/";

std::string former_key(std::string_view name, std::uint64_t tensor) {
    return fmt::format("{}{}{}{}", former_mark, name, document_mark, tensor);
}

}  // namespace

HistoryPage Workspace::history(std::string_view name, std::optional<std::uint64_t> before,
                               std::size_t limit) {
    const VersionPtr newest = existing(name).origin;
    context_->depend_on_version(name);
    if (!newest) return {};
    return with_tensor_name(name, [&] { return history_of(store_, *newest, before, limit); });
}

Verification Workspace::verify(std::string_view name) {
    const VersionPtr newest = existing(name).origin;
    if (!newest) return {};
    return with_tensor_name(name, [&] {
        return Verifier(store_, Verifier::Checks::checksums_and_hashes).verify(newest);
    });
}

LogPage Workspace::log(std::string_view prefix, std::optional<std::uint64_t> before,
                       std::size_t limit) {
    return log_of(base_, prefix, before, limit, rights_);
}

NameChanges Workspace::changes(std::string_view prefix, std::uint64_t since) {
    return changes_of(base_, prefix, since, rights_);
}

std::vector<TensorInfo> Workspace::revert(std::string_view prefix, const When& when) {
    require_write_access(prefix);
    const View then = view_at(when);
    WorkingStates past;
    if (!is_document(prefix)) {
        for (const std::string& name : then.names(prefix)) {
            past.emplace(name, state_at(name, {.commit = then.commit()}));
        }
    }

    std::vector<TensorInfo> reverted;
    for (const auto& item : past) {
        const std::string& name = item.first;
        Revision copy =
            with_tensor_name(name, [&] { return Revision::copy_of(store_.blobs, item.second); });
        reverted.push_back(
            revise(name, look_up(name), std::move(copy), item.second.version->chain));
    }
    return reverted;
}

void Workspace::drop_keeping_history(std::string_view name) {
    require_write_access(name);
    WorkingState state = existing(name);
    set(name, {});
    if (!state.origin || state.origin->chain != Chain::block) return;
    const std::string former = document_name(former_key(name, state.version->tensor));
    look_up(former);
    state.renamed = true;
    set(former, std::move(state));
}

void Workspace::prune(std::string_view name, std::uint64_t before) {
    require_write_access(name);
    WorkingState state = existing(name);
    if (before > state.number()) context_->depend_on_version(name);
    state.prune_before = std::max(state.prune_before, std::min(before, state.number()));
    set(name, std::move(state));
}

std::size_t Workspace::prune_prefix(std::string_view prefix, std::uint64_t before) {
    require_write_access(prefix);
    before = std::min(before, snapshot());
    const auto prune_older = [&](const std::string& name, WorkingState state) {
        check_job();
        if (!state.origin || state.origin->chain != Chain::block) return;
        const std::uint64_t tensor = state.origin->tensor;
        const std::optional<Version> then = version_at(store_.rows, tensor, before);
        if (!then || then->number <= std::max<std::uint64_t>(first_kept(store_.rows, tensor), 1))
            return;
        state.prune_before = std::max(state.prune_before, then->number);
        set(name, std::move(state));
    };

    const std::vector<std::string> present = names(prefix);
    for (const std::string& name : present) prune_older(name, look_up(name));
    const std::vector<std::string> former = document_keys(fmt::format("{}{}", former_mark, prefix));
    for (const std::string& key : former) {
        const std::string name = document_name(key);
        const WorkingState state = look_up(name);
        if (!state.renamed && state.origin->named_at <= before) {
            set(name, {});
        } else {
            prune_older(name, state);
        }
    }
    return present.size() + former.size();
}

}  // namespace eindb::storage
