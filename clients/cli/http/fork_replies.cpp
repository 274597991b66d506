#include "clients/cli/http/fork_replies.h"

#include <fmt/ranges.h>

#include <vector>

#include "clients/cli/http/json.h"

namespace eindb::cli {

namespace {

Table rows_of_names(const Json& reply, std::initializer_list<const char*> lists) {
    Table rows;
    for (const char* list : lists) {
        for (const Json& name : reply.at(list)) rows.push_back({list, plain(name)});
    }
    return rows;
}

std::string other_changes(const Json& change) {
    std::vector<std::string> notes;
    if (const Json& count = change.at("non_finite"); count.is_number() && count != 0)
        notes.push_back(plain(count) + " not finite");
    const auto or_none = [](const Json& value) { return value.is_null() ? "none" : plain(value); };
    for (const char* what : {"layout", "dtype", "shape", "dims"}) {
        if (!change.contains(what)) continue;
        notes.push_back(fmt::format("{} {} to {}", what, or_none(change[what].at("from")),
                                    or_none(change[what].at("to"))));
    }
    if (change.contains("attrs")) notes.push_back("attrs " + plain(change["attrs"]));
    return fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace

Table parse_diff(std::string_view body) {
    return read_reply(body, [](const Json& reply) {
        Table rows = rows_of_names(reply, {"added", "removed"});
        for (const Json& change : reply.at("changed")) {
            const Json& elements = change.at("elements");
            const Json& largest = change.at("max_abs");
            rows.push_back(
                {"changed", plain(change.at("name")), elements.is_null() ? "-" : plain(elements),
                 largest.is_null() ? "-" : fmt::format("{:.4g}", largest.get<double>())});
            if (std::string also = other_changes(change); !also.empty())
                rows.back().push_back(std::move(also));
        }
        return rows;
    });
}

Table parse_forks(std::string_view body) {
    return read_reply(body, [](const Json& reply) {
        Table rows;
        for (const Json& fork : reply.at("forks")) {
            rows.push_back(
                {plain(fork.at("prefix")), plain(fork.at("origin")), plain(fork.at("commit"))});
        }
        return rows;
    });
}

MergeEntry parse_merge(std::string_view body) {
    return read_reply(body, [](const Json& reply) {
        return MergeEntry{.origin = plain(reply.at("origin")),
                          .commit = plain(reply.at("commit")),
                          .changes = rows_of_names(reply, {"added", "removed", "changed"}),
                          .conflicts = reply.at("conflict_count").get<std::size_t>()};
    });
}

}  // namespace eindb::cli
