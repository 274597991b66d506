#pragma once

// What several subcommands print.

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/http/version_replies.h"

namespace eindb::cli {

inline void print_stored(const TensorEntry& tensor) {
    fmt::print("{}: {} {}{}, version {}\n", printable(tensor.name), tensor.layout, tensor.dtype,
               tensor.shape, tensor.version);
}

/// A line for each tensor that the reply to a commit says was written or deleted.
inline void print_committed(std::string_view reply) {
    for (const TensorEntry& tensor : parse_tensors(reply).items) print_stored(tensor);
    for (const std::string& name : parse_deleted(reply))
        fmt::print("{}: deleted\n", printable(name));
}

template <class Entry>
void print_json_list(const std::vector<Entry>& entries) {
    std::string items;
    for (const Entry& entry : entries) items += (items.empty() ? "" : ",") + entry.json;
    fmt::print("[{}]\n", items);
}

}  // namespace eindb::cli
