#pragma once

// What a transaction reports about the past of many tensors.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/catalog.h"

namespace eindb::storage {

inline bool is_now(const When& when) {
    return !when.version && !when.commit && !when.unix_microseconds && !when.tag;
}

struct TagInfo {
    std::string name;
    std::string prefix;
    std::uint64_t commit = 0;
    /// When the tag was made, and with what message.
    std::int64_t unix_microseconds = 0;
    std::optional<std::string> message;

    /// The prefix of the names that the tag covers and that start with `wanted`. Throws `not_found`
    /// if no name can be both.
    std::string part(std::string_view wanted) const;
};

struct LogEntry {
    std::uint64_t commit = 0;
    std::int64_t unix_microseconds = 0;
    std::optional<std::string> message;
    std::optional<std::string> author;
    /// The names that the commit wrote or gave to a tensor, and those that it freed, in order.
    std::vector<std::string> tensors;
    std::vector<std::string> deleted;
};

struct LogPage {
    std::vector<LogEntry> commits;      ///< Newest first.
    std::optional<std::uint64_t> next;  ///< The `before` of the next page.
};

/// Each in order.
struct NameChanges {
    /// The names that now stand for another version or tensor than they did, or are new.
    std::vector<std::string> changed;
    /// Those that stood for a tensor, and now do not.
    std::vector<std::string> deleted;

    bool empty() const { return changed.empty() && deleted.empty(); }
};

}  // namespace eindb::storage
