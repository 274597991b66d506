#include "storage/transactions/view.h"

#include <algorithm>
#include <set>

#include "storage/transactions/past.h"

namespace eindb::storage {

Content WorkingState::content(const Blobs& blobs) const {
    return Content::of(*version, table ? *table : SlotTable::of(blobs, *origin));
}

TensorInfo WorkingState::info(std::string_view name) const {
    TensorInfo info{.name = std::string(name),
                    .type = version->type,
                    .chain = version->chain,
                    .version = number(),
                    .attrs = version->attrs,
                    .dims = version->dims,
                    .compression = version->packing.compression,
                    .was_retiled = version->packing.was_retiled};
    if (!version->is_sparse()) info.chunks = version->packing.cell;
    if (!written) {
        if (!renamed) info.commit = std::max(origin->commit, origin->named_at);
        info.stored_bytes = origin->stored_bytes;
    }
    if (version->is_sparse()) info.nnz = table ? table->total_size() : origin->entries;
    return info;
}

Version& WorkingState::redescribe() {
    const auto copy = std::make_shared<Version>(*version);
    version = copy;
    return *copy;
}

WorkingState View::find(std::string_view name) const {
    if (!name.starts_with(scope_)) return {};
    if (const auto& changed = changes_[name]) return *changed;
    return WorkingState::committed(with_tensor_name(name, [&] {
        return intact_ ? store_->timeline.find(name, commit_)
                       : past_version(*store_, name, commit_, std::nullopt);
    }));
}

std::vector<std::string> View::names(std::string_view prefix, std::string_view from,
                                     std::size_t limit) const {
    if (scope_.starts_with(prefix)) prefix = scope_;
    if (!prefix.starts_with(scope_)) return {};
    from = std::max(from, prefix.empty() ? past_documents : prefix);

    std::vector<std::string> added;
    std::set<std::string> changed;
    for (auto change = changes_.floor(from); change != changes_.end(); ++change) {
        if (change->first < from) continue;
        if (!change->first.starts_with(prefix)) break;
        changed.insert(change->first);
        if (*change->second) added.push_back(change->first);
    }

    const std::size_t enough = limit + std::min(changed.size(), SIZE_MAX - limit);
    std::vector<std::string> names = names_at(store_->rows, prefix, from, enough, commit_);
    std::erase_if(names, [&](const std::string& name) { return changed.contains(name); });
    names.insert(names.end(), added.begin(), added.end());
    if (!added.empty()) std::sort(names.begin(), names.end());
    names.resize(std::min(names.size(), limit));
    return names;
}

void View::change(const WorkingStates& states) {
    std::vector<decltype(changes_)::Entry> entries;
    entries.reserve(states.size());
    for (const auto& [name, state] : states) {
        entries.emplace_back(name, std::make_shared<const WorkingState>(state));
    }
    changes_ = changes_.with(std::move(entries));
}

WorkingStates View::changes() const {
    WorkingStates states;
    for (const auto& [name, state] : changes_) states.emplace_hint(states.end(), name, *state);
    return states;
}

}  // namespace eindb::storage
