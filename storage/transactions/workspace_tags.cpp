// Holds, and the tags that are made of them.

#include <algorithm>
#include <utility>

#include "storage/transactions/past.h"
#include "storage/transactions/workspace.h"

namespace eindb::storage {
namespace {

void validate_as_name(std::string_view text, std::string_view why) {
    try {
        validate_name(text);
    } catch (const Error& error) {
        fail(ErrorCode::bad_request, "{}, and {}", why, error.what());
    }
}

void validate_tag_name(std::string_view name) {
    validate_as_name(name, "tags are named as tensors are");
    if (std::ranges::all_of(name, [](char letter) { return letter >= '0' && letter <= '9'; })) {
        fail(ErrorCode::bad_request,
             "a tag's name cannot be all digits, which would read as a commit; try 'v{}'", name);
    }
}

/// A view shows all that is under its tag's prefix, so that must not be where the documents are.
void validate_tag_prefix(std::string_view prefix) {
    if (prefix.empty() || prefix == "." || prefix == "..") return;
    validate_as_name(prefix, "a tag's prefix is the start of a name");
}

}  // namespace

std::string TagInfo::part(std::string_view wanted) const {
    if (prefix.starts_with(wanted)) return prefix;
    if (wanted.starts_with(prefix)) return std::string(wanted);
    fail(ErrorCode::not_found, "the tag '{}' holds only what is under '{}', and so not '{:.255}'",
         name, prefix, wanted);
}

std::optional<Hold> Workspace::hold(std::string_view key) {
    const WorkingState state = look_up(document_name(Hold::document_key(key)));
    if (!state) return std::nullopt;
    return Hold::decode(state.version->attrs,
                        state.written ? Hold::own_commit : state.origin->commit);
}

void Workspace::put_hold(std::string_view key, const std::optional<Hold>& hold) {
    if (!hold) return put_document(Hold::document_key(key), std::nullopt);
    if (hold->commit != Hold::own_commit && hold->commit != view_.own_commit()) {
        // The pin keeps what is found here until the hold takes over.
        const When when{.commit = hold->commit};
        for (const std::string& name : view_at(when).names(hold->prefix)) state_at(name, when);
    }
    put_document(Hold::document_key(key), hold->encode());
}

TagInfo Workspace::tag(std::string_view name) {
    const WorkingState state = look_up(document_name(Hold::document_key(tag_key(name))));
    if (!state) refuse_unknown_tag(name);
    const Version& document = *state.version;
    Hold held = Hold::decode(document.attrs, document.commit);
    require_tag_readable(name, held, rights_);
    return {.name = std::string(name),
            .prefix = std::move(held.prefix),
            .commit = held.commit,
            .unix_microseconds = document.time,
            .message = document.message};
}

std::vector<TagInfo> Workspace::tags() {
    const std::string prefix = Hold::document_key(tag_key(""));
    std::vector<TagInfo> found;
    for (const std::string& key : document_keys(prefix)) {
        const std::string name = key.substr(prefix.size());
        if (!rights_.readable_under(hold(tag_key(name))->prefix).empty())
            found.push_back(tag(name));
    }
    return found;
}

std::size_t Workspace::create_tag(std::string_view name, std::string_view prefix,
                                  const When& when) {
    validate_tag_name(name);
    validate_tag_prefix(prefix);
    std::string part = when.tag ? tag(*when.tag).part(prefix) : std::string(prefix);
    require_write_access(part);
    if (hold(tag_key(name))) {
        fail(ErrorCode::conflict,
             "the tag '{}' exists, and a tag never moves; delete it first, or choose another name",
             name);
    }
    const Hold held{std::move(part), is_now(when) ? snapshot() : view_at(when).commit()};
    put_hold(tag_key(name), held);
    return held.tensors(store_.rows).size();
}

void Workspace::drop_tag(std::string_view name) {
    require_write_access(tag(name).prefix);
    put_hold(tag_key(name), std::nullopt);
}

}  // namespace eindb::storage
