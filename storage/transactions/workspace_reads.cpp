#include <algorithm>
#include <utility>

#include "storage/transactions/past.h"
#include "storage/transactions/workspace.h"

namespace eindb::storage {
namespace {

void require_in_scope(const View& view, std::string_view name) {
    if (name.starts_with(view.scope())) return;
    fail(ErrorCode::not_found, "'{}' is not in the tag, which holds only what is under '{}'", name,
         view.scope());
}

}  // namespace

WorkingState Workspace::existing(std::string_view name) {
    WorkingState state = find_tensor(name);
    if (state) return state;
    require_in_scope(view_, name);
    fail(ErrorCode::not_found, "there is no tensor named '{}'", name);
}

View Workspace::view_at(const When& when) {
    if (when.tag && !used_tags_.contains(*when.tag)) {
        // A writer depends on its tags as on all that it reads. A reader's view may predate them.
        const std::optional<Hold> held = permission_ == Permission::read_write
                                             ? hold(tag_key(*when.tag))
                                             : state_of(store_, when);
        if (!held) refuse_unknown_tag(*when.tag);
        require_tag_readable(*when.tag, *held, rights_);
        used_tags_.emplace(*when.tag, *held);
    }
    Hold past = when.tag ? used_tags_.at(*when.tag) : state_of(store_, when);
    store_.timeline.renew_snapshots(context_->keep(store_.timeline.pin(past.commit)));
    return {store_, past.commit, past.commit == view_.own_commit(), std::move(past.prefix)};
}

WorkingState Workspace::state_at(std::string_view name, const When& when) {
    if (is_now(when)) return existing(name);
    if (when.version) return numbered(name, *when.version);

    rights_.require_read(name);
    const View past = view_at(when);
    require_in_scope(past, name);
    const std::uint64_t commit = past.commit();
    const VersionPtr version =
        is_document(name) ? nullptr : past_version(store_, name, commit, view_.own_commit());
    if (!version) {
        fail(ErrorCode::not_found, "there was no tensor named '{}' at commit {}", name, commit);
    }
    return WorkingState::committed(version);
}

WorkingState Workspace::numbered(std::string_view name, std::uint64_t number) {
    WorkingState state = existing(name);
    if (number == 0 || number >= state.number()) context_->depend_on_version(name);
    if (number == 0 || number > state.number()) {
        fail(ErrorCode::not_found, "'{}' has no version {}; its versions run from 1 to {}", name,
             number, state.number());
    }
    if (number == state.number()) return state;
    if (number == state.origin->number) return WorkingState::committed(state.origin);

    if (const auto found = version_numbered(store_.rows, *state.origin, number)) {
        const std::uint64_t commit = context_->keep(store_.timeline.pin(found->commit));
        if (const VersionPtr kept = kept_version(store_, found->tensor, commit, std::nullopt)) {
            return WorkingState::committed(kept);
        }
    }
    fail(ErrorCode::version_gone, "version {} of '{}' is no longer kept{}", number, name,
         state.version->chain == Chain::sync ? "; a sync chain keeps only the current one" : "");
}

std::optional<TensorInfo> Workspace::find(std::string_view name) {
    const WorkingState state = find_tensor(name);
    return state ? std::optional(state.info(name)) : std::nullopt;
}

std::optional<TensorInfo> Workspace::find_exact(std::string_view name) {
    std::optional<TensorInfo> info = find(name);
    context_->depend_on_version(name);
    return info;
}

TensorInfo Workspace::info(std::string_view name, const When& when) {
    TensorInfo info = with_tensor_name(name, [&] { return state_at(name, when).info(name); });
    if (when.version && info.commit) {
        const WorkingState now = existing(name);
        info.predates_name = now.renamed || *info.commit < now.origin->named_at;
    }
    return info;
}

std::shared_ptr<const PinSet> Workspace::keeper_of(const WorkingState& state) const {
    if (state.table) return context_->pins();
    // A transfer may outlast its transaction by hours, so it holds one version and no more.
    auto pins = std::make_shared<PinSet>();
    pins->add(store_.timeline.pin(state.origin->commit, state.origin->tensor));
    return pins;
}

TensorPtr Workspace::read(std::string_view name, const When& when) {
    return with_tensor_name(name, [&] {
        const WorkingState state = state_at(name, when);
        const bool is_past = !is_now(when) || !view_.own_commit();
        const StoredTensor::Options options{std::string(name), keeper_of(state),
                                            offers_statistics_};
        const TensorPtr tensor =
            state.table ? StoredTensor::tensor(store_.blobs, state.content(store_.blobs), options)
                        : StoredTensor::committed(
                              store_.blobs, state.origin,
                              is_past ? TableDetail::outline : TableDetail::full, options);
        const bool may_change = context_->tracks_reads() && is_now(when) && is_shared(state);
        return may_change ? tracked(tensor, context_, state.version->generation) : tensor;
    });
}

std::vector<std::string> Workspace::names(std::string_view prefix) {
    return names_under(prefix, "", SIZE_MAX);
}

TensorPage Workspace::list(std::string_view prefix, std::string_view after, std::size_t limit) {
    const std::vector<std::string> names =
        names_under(prefix, std::string(after) + '\0', std::max(limit, limit + 1));
    TensorPage page;
    for (const std::string& name : names) {
        if (page.tensors.size() == limit) {
            page.next = limit == 0 ? std::string(after) : page.tensors.back().name;
            break;
        }
        page.tensors.push_back(look_up(name).info(name));
    }
    return page;
}

}  // namespace eindb::storage
