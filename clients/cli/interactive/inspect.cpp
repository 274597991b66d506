#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "clients/cli/actions/actions.h"
#include "clients/cli/http/api.h"
#include "clients/cli/interactive/prompt.h"

namespace eindb::cli {

namespace {

constexpr std::size_t most_coordinates_listed = 1000;

constexpr const char* inspect_help = R"(1,2      print that part; slices such as :5,0 work too
e        print everything
c KIND   count and list the cells that are nan, inf, positive_inf, negative_inf, zero,
         positive, negative, finite or abnormal
d        dump to a .npy file
b        leave
)";

/// Keeps one commit readable, so that every answer is about the same values.
class HeldSnapshot {
public:
    explicit HeldSnapshot(HttpClient& server) : server_(server) {
        const std::string reply = server.fetch({"POST", "/v1/snapshots", {{"ttl", "3600"}}});
        id_ = parse_member(reply, "id");
        commit_ = parse_member(reply, "commit");
    }
    HeldSnapshot(const HeldSnapshot&) = delete;
    HeldSnapshot& operator=(const HeldSnapshot&) = delete;

    ~HeldSnapshot() {
        try {
            server_.fetch({.method = "DELETE",
                           .path = "/v1/snapshots/" + percent_encode(id_),
                           .only_tidies_up = true});
        } catch (const std::exception&) {
            return;  // It expires by itself.
        }
    }

    const std::string& commit() const { return commit_; }

private:
    HttpClient& server_;
    std::string id_;
    std::string commit_;
};

class Inspector {
public:
    Inspector(HttpClient& server, const std::string& subject, std::string tag)
        : server_(server), snapshot_(server), tag_(std::move(tag)) {
        const std::string program = is_stored(subject) ? "db[" + quote(subject) + "]" : subject;
        while (program.find(local_) != program.npos) local_ += '_';
        bind_last_expression(program);
    }

    void print_summary() {
        const bool color = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
        const HttpRequest summary =
            request(fmt::format("summary({}, color={})", local_, color ? "True" : "False"));
        try {
            download(server_, summary, "-");
        } catch (const Refusal& refusal) {
            throw point_into(summary.text, refusal, false);
        }
    }

    bool respond(std::string_view command) {
        if (command == "b" || command == "q" || command == "exit") return false;
        obey(command);
        return true;
    }

private:
    /// The last statement starts at the first place from which the rest is one expression.
    void bind_last_expression(const std::string& program) {
        constexpr const char* usage =
            "inspect takes a tensor's name, or an expression that writes nothing";
        for (std::size_t start = 0; start < program.size();) {
            prelude_ = fmt::format("{}{} = (\n{}\n)\n", program.substr(0, start), local_,
                                   trim(std::string_view(program).substr(start)));
            try {
                server_.fetch(request("None"));
                return;
            } catch (const Refusal& refusal) {
                if (refusal.status() == 403)
                    throw Failure(fmt::format("{}\n{}", refusal.what(), usage));
                if (refusal.code() != "syntax_error") throw point_into(prelude_, refusal, false);
            }
            start = std::min(program.find_first_of(";\n", start), program.size()) + 1;
        }
        throw Failure(usage);
    }

    void obey(std::string_view command) {
        if (command == "e") {
            download(server_, request(fmt::format("to_string({}, threshold=None)", local_)), "-");
        } else if (command == "d") {
            dump();
        } else if (command == "c" || command.starts_with("c ")) {
            list_findings(command == "c" ? "abnormal" : trim(command.substr(1)));
        } else if (command.find_first_not_of("0123456789-,:.[] ") == command.npos) {
            download(server_, request(fmt::format("{}[{}]", local_, subscripts(command))), "-");
        } else if (command == "h" || command == "help" || command == "?") {
            fmt::print("{}", inspect_help);
        } else {
            throw Failure(fmt::format("{} is not a command; h lists them", quote(command)));
        }
    }

    /// Takes "[1, 2]", as `c` lists it, to mean 1,2.
    static std::string_view subscripts(std::string_view command) {
        const bool is_bracketed = command.rfind('[') == 0 && command.ends_with(']');
        return is_bracketed ? command.substr(1, command.size() - 2) : command;
    }

    /// Asks for a listing, since a named token is refused the info of an expression's text.
    bool is_stored(const std::string& name) {
        const QueryString first{{"prefix", name}, {"limit", "1"}, {"commit", snapshot_.commit()}};
        const auto listed = parse_tensors(server_.fetch({"GET", "/v1/tensors", first})).items;
        return !listed.empty() && listed.front().name == name;
    }

    HttpRequest request(const std::string& expression) const {
        return query_request(prelude_ + expression, {{"commit", snapshot_.commit()}});
    }

    void list_findings(std::string_view kind) {
        HttpRequest search = request(fmt::format("{0} = check({0}, {1})\n[len({0}), {0}[:{2}]]",
                                                 local_, quote(kind), most_coordinates_listed));
        search.parameters["nested"] = "true";
        const Findings findings = parse_findings(server_.fetch(search));
        fmt::print("{}: {} found\n", kind, findings.count);
        for (const std::string& coordinate : findings.coordinates) fmt::print("{}\n", coordinate);
        if (findings.count > findings.coordinates.size()) {
            fmt::print("and {} more\n", findings.count - findings.coordinates.size());
        }
    }

    /// Takes the first number that is free, so that an earlier hunt's dumps survive.
    void dump() {
        std::string path;
        for (int number = 1; path.empty() || access(path.c_str(), F_OK) == 0; ++number) {
            path = fmt::format("{}_{}.npy", tag_, number);
        }
        download(server_, request(local_), path);
        fmt::print("dumped to {}\n", path);
    }

    HttpClient& server_;
    HeldSnapshot snapshot_;
    std::string tag_;
    /// A name that the subject does not use: a local cannot take that of a tensor that was read.
    std::string local_ = "inspected";
    /// Binds `local_`.
    std::string prelude_;
};

}  // namespace

void run_inspect(HttpClient& server, const CommandLine& arguments) {
    Inspector inspector(server, arguments.program.value(), arguments.tag);
    inspector.print_summary();
    LineReader reader;
    if (reader.is_interactive()) fmt::print("\n{}\n", inspect_help);
    converse(reader, arguments.tag + "> ",
             [&](const std::string& command) { return inspector.respond(trim(command)); });
}

}  // namespace eindb::cli
