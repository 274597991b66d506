#include "clients/cli/actions/forks.h"

#include <fmt/format.h>

#include "clients/cli/http/fork_replies.h"

namespace eindb::cli {

namespace {

std::string number_of(std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace

void run_diff(HttpClient& server, const CommandLine& arguments) {
    const std::string reply =
        server.fetch({.path = "/v1/diff", .parameters = arguments.parameters});
    if (arguments.json) return fmt::print("{}", reply);
    Table rows = parse_diff(reply);
    if (rows.empty()) return fmt::print("no differences\n");
    rows.insert(rows.begin(), {"CHANGE", "NAME", "ELEMENTS", "MAX ABS", "ALSO"});
    print_table(rows);
}

void run_fork(HttpClient& server, const CommandLine& arguments) {
    const std::string reply = server.fetch({"POST", "/v1/fork", arguments.parameters});
    if (arguments.json) return fmt::print("{}", reply);
    fmt::print("{}: {}, commit {}\n", printable(arguments.parameters.at("to")),
               number_of(parse_tensors(reply).items.size(), "tensor"),
               parse_member(reply, "commit"));
}

void run_merge(HttpClient& server, const CommandLine& arguments) {
    const std::string reply = server.fetch({"POST", "/v1/merge", arguments.parameters});
    if (arguments.json) return fmt::print("{}", reply);

    const MergeEntry merge = parse_merge(reply);
    const std::string origin = printable(merge.origin);
    print_table(merge.changes);
    if (merge.changes.empty()) {
        fmt::print("nothing to change in {}", origin);
    } else if (merge.commit.empty()) {
        fmt::print("a dry run, so {} is as it was", origin);
    } else {
        fmt::print("merged into {}, commit {}", origin, merge.commit);
    }
    if (merge.conflicts > 0) {
        fmt::print("; {} {} settled for the {}", number_of(merge.conflicts, "conflict"),
                   merge.conflicts == 1 ? "was" : "were", arguments.parameters.at("prefer"));
    }
    fmt::print("\n");
}

void run_forks(HttpClient& server, const CommandLine& arguments) {
    const std::string reply = server.fetch({.path = "/v1/forks"});
    if (arguments.json) return fmt::print("{}", reply);
    Table rows = parse_forks(reply);
    if (rows.empty()) return;
    rows.insert(rows.begin(), {"PREFIX", "ORIGIN", "COMMIT"});
    print_table(rows);
}

void run_unfork(HttpClient& server, const CommandLine& arguments) {
    server.fetch({"DELETE", "/v1/fork", arguments.parameters});
}

}  // namespace eindb::cli
