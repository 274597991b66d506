#include "clients/cli/http/version_replies.h"

#include "clients/cli/http/json.h"

namespace eindb::cli {

namespace {

std::vector<std::string> names_in(const Json& object, const char* member) {
    return object.value(member, std::vector<std::string>());
}

TagEntry tag_entry(const Json& tag) {
    return {.name = plain(tag.at("name")),
            .prefix = plain(tag.at("prefix")),
            .commit = plain(tag.at("commit")),
            .time = plain(tag.at("time")),
            .message = plain(tag.at("message")),
            .json = tag.dump()};
}

CommitEntry commit_entry(const Json& entry) {
    return {.commit = plain(entry.at("commit")),
            .time = plain(entry.at("time")),
            .author = plain(entry.at("author")),
            .message = plain(entry.at("message")),
            .tensors = names_in(entry, "tensors"),
            .deleted = names_in(entry, "deleted"),
            .json = entry.dump()};
}

}  // namespace

TagEntry parse_tag(std::string_view body) { return read_reply(body, tag_entry); }

std::vector<TagEntry> parse_tags(std::string_view body) {
    return read_page(body, "tags", tag_entry).items;
}

Page<CommitEntry> parse_log(std::string_view body) {
    return read_page(body, "commits", commit_entry);
}

ChangeEntry parse_changes(std::string_view body) {
    return read_reply(body, [](const Json& reply) {
        return ChangeEntry{plain(reply.at("commit")), names_in(reply, "changed"),
                           names_in(reply, "deleted")};
    });
}

std::vector<std::string> parse_deleted(std::string_view body) {
    return read_reply(body, [](const Json& reply) { return names_in(reply, "deleted"); });
}

}  // namespace eindb::cli
