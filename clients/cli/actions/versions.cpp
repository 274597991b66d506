#include "clients/cli/actions/versions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iterator>
#include <map>
#include <span>
#include <thread>
#include <utility>

#include "clients/cli/actions/printing.h"
#include "clients/cli/http/api.h"

namespace eindb::cli {

namespace {

/// Proxies tend to end a request that has been silent for a minute.
constexpr const char* watch_seconds = "25";
constexpr std::chrono::milliseconds reconnect_pause{500};
constexpr std::size_t most_names_in_log = 3;

/// All of a list that runs from newest to oldest, or as much as the request's `limit` says.
template <class Entry>
std::vector<Entry> list_newest_first(HttpClient& server, HttpRequest request,
                                     Page<Entry> (*parse)(std::string_view)) {
    std::vector<Entry> entries;
    while (true) {
        Page<Entry> page = parse(server.fetch(request));
        std::ranges::move(page.items, std::back_inserter(entries));
        if (!page.next || request.parameters.contains("limit")) return entries;
        request.parameters["before"] = *page.next;
    }
}

void print_versions(HttpClient& server, const CommandLine& arguments) {
    const std::vector<VersionEntry> versions = list_newest_first(
        server, {"GET", tensor_path(server, arguments.name, "/history"), arguments.parameters},
        parse_versions);
    if (arguments.json) return print_json_list(versions);
    Table rows{{"VERSION", "COMMIT", "TIME", "SHAPE", "HASH", "MESSAGE"}};
    for (const VersionEntry& entry : versions) {
        rows.push_back({entry.version, entry.commit, entry.time, entry.shape,
                        entry.hash.empty() ? "-" : entry.hash.substr(0, 12), entry.message});
    }
    print_table(rows);
}

/// "a, b, c and 4 more".
std::string some_names(const std::vector<std::string>& names) {
    const std::span shown(names.data(), std::min(names.size(), most_names_in_log));
    const std::string text = fmt::format("{}", fmt::join(shown, ", "));
    const std::size_t more = names.size() - shown.size();
    return more == 0 ? text : fmt::format("{} and {} more", text, more);
}

std::string describe_commit(const CommitEntry& entry) {
    std::string text = some_names(entry.tensors);
    if (entry.deleted.empty()) return text;
    return fmt::format("{}{}deleted {}", text, text.empty() ? "" : "; ", some_names(entry.deleted));
}

/// A tag stands beside the newest commit of the log that it sees.
std::vector<std::string> tags_beside(HttpClient& server, const QueryString& parameters,
                                     const std::vector<CommitEntry>& commits) {
    std::vector<std::string> cells(commits.size());
    const std::string listing =
        server.fetch({"GET", "/v1/tags", {{"prefix", parameters.at("prefix")}}});
    for (const TagEntry& tag : parse_tags(listing)) {
        const auto before = parameters.find("before");
        if (before != parameters.end() && std::stoull(tag.commit) >= std::stoull(before->second))
            continue;
        const auto is_held = [&](const std::string& name) { return name.starts_with(tag.prefix); };
        const auto seen = std::ranges::find_if(commits, [&](const CommitEntry& entry) {
            return std::stoull(entry.commit) <= std::stoull(tag.commit) &&
                   (std::ranges::any_of(entry.tensors, is_held) ||
                    std::ranges::any_of(entry.deleted, is_held));
        });
        if (seen == commits.end()) continue;
        std::string& cell = cells[seen - commits.begin()];
        cell += (cell.empty() ? "" : ", ") + tag.name;
    }
    return cells;
}

void print_commits(HttpClient& server, const CommandLine& arguments) {
    QueryString parameters = arguments.parameters;
    parameters.emplace("prefix", arguments.name);
    const std::vector<CommitEntry> commits =
        list_newest_first(server, {"GET", "/v1/log", parameters}, parse_log);
    if (arguments.json) return print_json_list(commits);
    if (commits.empty()) return;

    const auto or_dash = [](const std::string& cell) { return cell.empty() ? "-" : cell; };
    const std::vector<std::string> tags = tags_beside(server, parameters, commits);
    Table rows{{"COMMIT", "TIME", "AUTHOR", "TAGS", "TENSORS", "MESSAGE"}};
    for (std::size_t i = 0; i < commits.size(); ++i) {
        const CommitEntry& entry = commits[i];
        rows.push_back({entry.commit, entry.time, or_dash(entry.author), or_dash(tags[i]),
                        describe_commit(entry), entry.message});
    }
    print_table(rows);
}

void print_tags(HttpClient& server, const CommandLine& arguments) {
    if (arguments.parameters.size() > arguments.parameters.count("prefix") || arguments.deletes)
        throw Failure("give the tag a name, as in `eindb tag v1 model/`");
    const std::vector<TagEntry> tags =
        parse_tags(server.fetch({"GET", "/v1/tags", arguments.parameters}));
    if (arguments.json) return print_json_list(tags);
    if (tags.empty()) return;
    Table rows{{"NAME", "PREFIX", "COMMIT", "TIME", "MESSAGE"}};
    for (const TagEntry& tag : tags) {
        rows.push_back({tag.name, tag.prefix.empty() ? "(all)" : tag.prefix, tag.commit, tag.time,
                        tag.message});
    }
    print_table(rows);
}

/// Asks until the server answers, however long it is away.
std::string fetch_patiently(HttpClient& server, const HttpRequest& request) {
    for (bool has_warned = false;; std::this_thread::sleep_for(reconnect_pause)) {
        try {
            return server.fetch(request);
        } catch (const Interrupted&) {
            throw;
        } catch (const Failure& failure) {
            const auto* refusal = dynamic_cast<const Refusal*>(&failure);
            if (refusal != nullptr && (refusal->status() < 502 || refusal->status() > 504)) throw;
            if (!std::exchange(has_warned, true)) warn("the server is away; waiting for it");
        }
    }
}

}  // namespace

void run_tag(HttpClient& server, const CommandLine& arguments) {
    if (!arguments.tag_name) return print_tags(server, arguments);
    const std::string& name = *arguments.tag_name;
    if (name.empty() || name == "." || name == "..")
        throw Failure(fmt::format("{} cannot name a tag", quote(name)));
    const std::string reply =
        server.fetch({arguments.deletes ? "DELETE" : "PUT", "/v1/tags/" + percent_encode(name),
                      arguments.parameters});
    if (arguments.deletes) return;
    if (arguments.json) return fmt::print("{}", reply);
    const TagEntry tag = parse_tag(reply);
    fmt::print("{}: {} at commit {}\n", printable(tag.name),
               tag.prefix.empty() ? "all tensors" : printable(tag.prefix), tag.commit);
}

void run_log(HttpClient& server, const CommandLine& arguments) {
    if (arguments.name.empty()) return print_commits(server, arguments);
    try {
        print_versions(server, arguments);
    } catch (const Refusal& refusal) {
        // A tensor's own name may end in a slash too, and comes first.
        const bool is_no_tensor = refusal.status() == 404 || refusal.status() == 403;
        if (!is_no_tensor || !arguments.name.ends_with('/')) throw;
        print_commits(server, arguments);
    }
}

void run_revert(HttpClient& server, const CommandLine& arguments) {
    if (!arguments.parameters.contains("prefix") && !arguments.parameters.contains("tag"))
        throw Failure("say which prefix to revert, or give --prefix '' for all tensors");
    const std::string reply = server.fetch({"POST", "/v1/revert", arguments.parameters});
    if (arguments.json) return fmt::print("{}", reply);
    print_committed(reply);
}

void run_prune(HttpClient& server, const CommandLine& arguments) {
    server.fetch({"DELETE", "/v1/history", arguments.parameters});
}

void run_watch(HttpClient& server, const CommandLine& arguments) {
    HttpRequest request{"GET", "/v1/changes", arguments.parameters};
    std::string reply = server.fetch(request);
    request.parameters["wait"] = watch_seconds;
    for (std::size_t shown = 0;; reply = fetch_patiently(server, request)) {
        const ChangeEntry entry = parse_changes(reply);
        request.parameters["since"] = entry.commit;
        if (entry.changed.empty() && entry.deleted.empty()) continue;
        if (arguments.json) {
            fmt::print("{}", reply);
        } else {
            for (const std::string& name : entry.changed)
                fmt::print("{}  changed  {}\n", entry.commit, printable(name));
            for (const std::string& name : entry.deleted)
                fmt::print("{}  deleted  {}\n", entry.commit, printable(name));
        }
        if (std::fflush(stdout) != 0) throw system_failure("write", "the output");
        if (++shown == arguments.count) return;
    }
}

}  // namespace eindb::cli
