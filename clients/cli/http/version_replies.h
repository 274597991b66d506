#pragma once

// The answers about tags, the log and changes. Each parser throws as those of replies.h do.

#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/http/replies.h"

namespace eindb::cli {

struct TagEntry {
    std::string name;
    std::string prefix;
    std::string commit;
    std::string time;
    std::string message;
    std::string json;
};

struct CommitEntry {
    std::string commit;
    std::string time;
    std::string author;
    std::string message;
    std::vector<std::string> tensors;
    std::vector<std::string> deleted;
    std::string json;
};

struct ChangeEntry {
    std::string commit;
    std::vector<std::string> changed;
    std::vector<std::string> deleted;
};

TagEntry parse_tag(std::string_view body);
std::vector<TagEntry> parse_tags(std::string_view body);
Page<CommitEntry> parse_log(std::string_view body);
ChangeEntry parse_changes(std::string_view body);

/// The names that a replacing import or revert has deleted.
std::vector<std::string> parse_deleted(std::string_view body);

}  // namespace eindb::cli
