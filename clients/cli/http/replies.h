#pragma once

// The server's JSON answers, as the commands need them. Each parser throws `Failure` for a body
// that is not what an eindb server sends.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/text.h"

namespace eindb::cli {

Refusal parse_refusal(long status, std::string_view body);

/// The parts of a long list that one answer holds.
template <class Item>
struct Page {
    std::vector<Item> items;
    /// Where the next page starts, if there is one.
    std::optional<std::string> next;
};

struct TensorEntry {
    std::string name;
    std::string layout;
    std::string dtype;
    std::string shape;
    std::string chain;
    std::string version;
    std::uint64_t stored_bytes = 0;
    std::string json;
};

struct VersionEntry {
    std::string version;
    std::string commit;
    std::string time;
    std::string shape;
    std::string hash;
    std::string message;
    std::string json;
};

struct RequestEntry {
    std::string id;
    std::string author;
    std::string method;
    std::string path;
    std::string program;
    double seconds = 0;
    bool is_waiting = false;
    std::string pass;
    std::optional<double> progress;
    std::string json;
};

struct OperationEntry {
    /// Its name, then its aliases.
    std::vector<std::string> names;
    std::string signature;
    std::string description;
};

TensorEntry parse_tensor(std::string_view body);
Page<TensorEntry> parse_tensors(std::string_view body);
Page<VersionEntry> parse_versions(std::string_view body);
std::vector<RequestEntry> parse_requests(std::string_view body);
std::vector<OperationEntry> parse_operations(std::string_view body);

/// "1, 2, 9 and 40 more": the lines that the reply to a table's upload lists as skipped, if any.
std::optional<std::string> parse_skipped_lines(std::string_view body);

/// An object's members in order, a row of name and value for each that is not null.
Table parse_members(std::string_view body);

/// One member of an object, as text.
std::string parse_member(std::string_view body, const std::string& name);

/// The names of a context's locals.
std::vector<std::string> parse_locals(std::string_view body);

/// The steps in the answer to `explain=true`, a line each.
std::string parse_plan(std::string_view body);

struct Findings {
    std::uint64_t count = 0;
    /// The first few, each as "[1, 2]".
    std::vector<std::string> coordinates;
};

/// From the reply `[count, coordinates]`, with nested data.
Findings parse_findings(std::string_view body);

/// A string literal, in JSON and in a program alike.
std::string quote(std::string_view text);

}  // namespace eindb::cli
