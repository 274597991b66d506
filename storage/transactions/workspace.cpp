// Looking up and changing what names stand for, which is where rights are checked; and documents.

#include "storage/transactions/workspace.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace eindb::storage {
namespace {

constexpr std::size_t max_document_key_bytes = 1024;

}  // namespace

Workspace::Workspace(View view, std::shared_ptr<TransactionContext> context, Permission permission,
                     Rights rights)
    : store_(view.store()),
      base_(view),
      view_(std::move(view)),
      context_(std::move(context)),
      permission_(permission),
      rights_(std::move(rights)),
      first_own_id_(store_.blobs.next_id()) {
    rights_.confirm(store_);
}

Draft Workspace::finish() {
    Draft draft{base_, context_->take_reads(), {}, rights_};
    for (const std::string& name : changed_) draft.changes.emplace(name, view_.find(name));
    return draft;
}

WorkingState Workspace::look_up(std::string_view name) {
    if (!is_document(name)) rights_.require_read(name);
    context_->depend_on_name(name);
    return view_.find(name);
}

WorkingState Workspace::find_tensor(std::string_view name) {
    return is_document(name) ? WorkingState() : look_up(name);
}

std::vector<std::string> Workspace::names_under(std::string_view prefix, std::string_view from,
                                                std::size_t limit) {
    if (is_document(prefix)) return {};
    std::vector<std::string> names;
    for (const std::string& part : rights_.readable_under(prefix)) {
        context_->depend_on_prefix(part);
        std::ranges::move(view_.names(part, from, limit - names.size()), std::back_inserter(names));
        if (names.size() == limit) break;
    }
    return names;
}

void Workspace::require_write_access() const {
    if (store_.options.is_replica) refuse_write_to_follower(store_.options.leader);
    if (permission_ == Permission::read_only)
        fail(ErrorCode::forbidden, "this request may only read");
}

void Workspace::require_write_access(std::string_view name) const {
    require_write_access();
    rights_.require_write(name);
}

void Workspace::set(std::string_view name, WorkingState state) {
    if (!is_document(name)) rights_.require_write(name);
    if (!changed_.contains(name)) changed_.emplace(name);
    WorkingStates change;
    change.emplace(name, std::move(state));
    view_.change(change);
}

TensorInfo Workspace::set_and_report(std::string_view name, WorkingState state) {
    // A request in an open transaction is never promised the number that its version will get.
    if (!context_->is_nested()) context_->depend_on_version(name);
    state.written = true;
    TensorInfo info = state.info(name);
    set(name, std::move(state));
    return info;
}

void Workspace::rename(std::string_view from, std::string_view to) {
    require_write_access(from);
    require_write_access(to);
    WorkingState state = existing(from);
    validate_name(to);
    if (look_up(to))
        fail(ErrorCode::conflict, "cannot rename '{}' to '{}', which exists", from, to);
    state.renamed = true;
    set(from, {});
    set(to, std::move(state));
}

void Workspace::drop(std::string_view name, bool force) {
    require_write_access(name);
    if (existing(name).version->chain == Chain::block && !force) {
        fail(ErrorCode::conflict,
             "'{}' has a block chain; deleting it and its history needs force=true", name);
    }
    set(name, {});
}

std::optional<std::string> Workspace::document(std::string_view key) {
    const WorkingState state = look_up(document_name(key));
    return state ? std::optional(state.version->attrs) : std::nullopt;
}

std::vector<std::string> Workspace::document_keys(std::string_view prefix) {
    const std::string marked = document_name(prefix);
    context_->depend_on_prefix(marked);
    std::vector<std::string> found = view_.names(marked);
    for (std::string& key : found) key.erase(0, 1);
    return found;
}

void Workspace::put_document(std::string_view key, std::optional<std::string_view> text) {
    require_write_access();
    if (key.size() > max_document_key_bytes || key.find('\0') != std::string_view::npos) {
        fail(ErrorCode::bad_request, "a document's key must be at most {} bytes, none of them 0",
             max_document_key_bytes);
    }
    if (text && text->size() > max_attrs_bytes) {
        fail(ErrorCode::too_large, "the document '{}' has {} bytes, and the limit is {}", key,
             text->size(), max_attrs_bytes);
    }
    const std::string name = document_name(key);
    const WorkingState old = look_up(name);
    if (!text) {
        if (old) set(name, {});
        return;
    }
    WorkingState state = replacement(name, old, {DType::uint8, {0}, Layout::dense}, {});
    state.redescribe().attrs = *text;
    state.written = true;
    set(name, std::move(state));
}

}  // namespace eindb::storage
