// The history of many tensors at once.

#include <algorithm>
#include <utility>

#include "core/base/job.h"
#include "storage/transactions/commit_log.h"
#include "storage/transactions/past.h"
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

LogPage Workspace::log(std::string_view prefix, std::optional<std::uint64_t> before,
                       std::size_t limit) {
    return log_of(base_, prefix, before, limit, rights_);
}

NameChanges Workspace::changes(std::string_view prefix, std::uint64_t since) {
    return changes_of(base_, prefix, since, rights_);
}

void Workspace::drop_keeping_history(std::string_view name) {
    require_write_access(name);
    WorkingState state = existing(name);
    set(name, {});
    if (!state.origin || state.origin->chain != Chain::block) return;
    const std::string former = document_mark + former_key(name, state.version->tensor);
    look_up(former);
    state.renamed = true;
    set(former, std::move(state));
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
        const std::string name = document_mark + key;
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
