#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "clients/cli/actions/actions.h"
#include "clients/cli/http/api.h"
#include "clients/cli/http/files.h"
#include "clients/cli/interactive/prompt.h"

namespace eindb::cli {

namespace {

constexpr const char* shell_help = R"(Type a line of NumPy; a stored tensor is known by its name.

  y = (w - w.mean(0)) / w.std(0)   a local; it lasts, as functions do, and keeps its value
  summary(y)                       what is in it
  save("z", y)                     store it
  names()                          the stored tensors

  ?NAME   describe an operation        Tab      complete a name
  exit    leave, as Ctrl-D does        Ctrl-C   cancel a line or a computation
)";

std::string shell_history_file() {
    if (const char* chosen = std::getenv("EINDB_HISTORY")) return chosen;
    const char* home = std::getenv("HOME");
    return home == nullptr ? "" : std::string(home) + "/.eindb_history";
}

bool is_name_character(char character) {
    const auto byte = static_cast<unsigned char>(character);
    return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

/// Whether the entry ends in a backslash, or has a block that no empty line has ended.
bool takes_more_lines(std::string_view entry) {
    if (entry.ends_with('\\')) return true;
    if (trim(entry.substr(entry.rfind('\n') + 1)).empty()) return false;
    const std::string_view text = trim(entry);
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_name_character));
    return text.starts_with('@') || word == "if" || word == "for" || word == "while" ||
           word == "def";
}

/// Whether the server found a bracket or a long string still open.
bool is_left_open(std::string_view message) {
    return message.starts_with("syntax_error: this ") &&
           (message.ends_with("' is never closed") || message.ends_with("never closed by '''") ||
            message.ends_with(R"(never closed by """)"));
}

std::string_view last_word(std::string_view text) {
    const auto before = std::find_if_not(text.rbegin(), text.rend(), is_name_character);
    return {before.base(), text.end()};
}

/// Where the contents of a string that is still open start, or npos.
std::size_t open_string_start(std::string_view text) {
    std::size_t start = text.npos;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (start == text.npos) {
            if (text[i] == '"' || text[i] == '\'') start = i + 1;
        } else if (text[i] == '\\') {
            ++i;
        } else if (text[i] == text[start - 1]) {
            start = text.npos;
        }
    }
    return start;
}

class Shell {
public:
    explicit Shell(HttpClient& server)
        : server_(server), operations_(parse_operations(server.fetch({.path = "/v1/operations"}))) {
        open_context();
    }
    Shell(const Shell&) = delete;
    Shell& operator=(const Shell&) = delete;

    ~Shell() {
        try {
            server_.fetch({.method = "DELETE", .path = context_path(), .only_tidies_up = true});
        } catch (const std::exception&) {
            return;  // It expires by itself.
        }
    }

    bool respond(const std::string& entry) {
        const std::string_view command = trim(entry);
        if (command == "exit" || command == "quit" || command == "exit()") return false;
        if (command == "help" || command == "?") {
            fmt::print("{}", shell_help);
        } else if (command.starts_with('?')) {
            describe(trim(command.substr(1)));
        } else {
            run(entry.substr(entry.find_first_not_of(" \t")));
        }
        return true;
    }

    LineReader::Completion complete(std::string_view typed) {
        if (const std::size_t start = open_string_start(typed); start != typed.npos) {
            return complete_in_string(std::string(typed.substr(start)), typed[start - 1]);
        }
        const std::string stem(last_word(typed));
        const std::string_view before = typed.substr(0, typed.size() - stem.size());
        if (!before.ends_with('.')) return {stem, bare_names(stem)};

        const std::string owner(last_word(before.substr(0, before.size() - 1)));
        const bool is_family = !operation_names(owner + ".", "").empty();
        return {stem, operation_names(is_family ? owner + "." : "", stem)};
    }

private:
    void open_context() {
        constexpr const char* eight_hours = "28800";
        context_ =
            parse_member(server_.fetch({"POST", "/v1/contexts", {{"ttl", eight_hours}}}), "id");
    }

    std::string context_path() const { return "/v1/contexts/" + percent_encode(context_); }

    void run(const std::string& entry) {
        if (trim(entry).starts_with('#') && entry.find('\n') == entry.npos) return;
        try {
            print_reply(query_request(entry, {{"context", context_}, {"format", "txt"}}));
        } catch (const Refusal& refusal) {
            const std::string_view message = refusal.what();
            if (message.starts_with("not_found: there is no context")) {
                open_context();
                throw Failure(
                    "the locals are gone, since the shell was idle for hours or the "
                    "server restarted; that line did not run");
            }
            if (is_left_open(message)) throw Unfinished(point_into(entry, refusal, false).what());
            throw point_into(entry, refusal, false);
        }
    }

    /// Prints nothing for None, which is what a statement gives.
    void print_reply(const HttpRequest& request) {
        constexpr std::string_view none = "None\n";
        OutputFile output("-");
        std::string start;
        bool is_none = true;
        const auto sink = [&](std::string_view bytes) {
            if (!is_none) return output.write(bytes);
            is_none = none.starts_with(start.append(bytes));
            if (!is_none) output.write(start);
        };
        server_.stream(request, sink, HttpClient::Progress::hidden);
        output.finish();
    }

    void describe(std::string_view name) const {
        for (const OperationEntry& operation : operations_) {
            if (std::count(operation.names.begin(), operation.names.end(), name) == 0) continue;
            return fmt::print("{}({})\n    {}\n", name, operation.signature, operation.description);
        }
        throw Failure(fmt::format("there is no operation {}", quote(name)));
    }

    std::vector<std::string> tensor_names(const std::string& prefix) {
        const HttpRequest request{.path = "/v1/tensors",
                                  .parameters = {{"prefix", prefix}, {"limit", "1000"}}};
        std::vector<std::string> names;
        for (TensorEntry& tensor : parse_tensors(server_.fetch(request)).items) {
            names.push_back(std::move(tensor.name));
        }
        return names;
    }

    /// The next part, up to and with any dot, of the names that start with `owner`, then `stem`.
    std::vector<std::string> operation_names(const std::string& owner,
                                             const std::string& stem) const {
        std::vector<std::string> parts;
        for (const OperationEntry& operation : operations_) {
            for (const std::string& name : operation.names) {
                if (!name.starts_with(owner + stem) || name.starts_with("np.")) continue;
                const std::string rest = name.substr(owner.size());
                const std::size_t dot = rest.find('.');
                parts.push_back(dot == rest.npos ? rest : rest.substr(0, dot + 1));
            }
        }
        return parts;
    }

    std::vector<std::string> bare_names(const std::string& stem) {
        std::vector<std::string> names = operation_names("", stem);
        for (const std::string& local : parse_locals(server_.fetch({.path = context_path()}))) {
            if (local.starts_with(stem)) names.push_back(local);
        }
        for (const std::string& tensor : tensor_names(stem)) {
            if (last_word(tensor) == tensor) names.push_back(tensor);
        }
        return names;
    }

    LineReader::Completion complete_in_string(const std::string& stem, char closing_quote) {
        std::vector<std::string> names = tensor_names(stem);
        const std::string needs_escape{closing_quote, '\\'};
        std::erase_if(names, [&](const std::string& name) {
            return name.find_first_of(needs_escape) != name.npos;
        });
        if (names.size() == 1) names.front() += closing_quote;
        return {stem, names};
    }

    HttpClient& server_;
    std::vector<OperationEntry> operations_;
    std::string context_;
};

}  // namespace

void run_shell(HttpClient& server, const CommandLine& /*arguments*/) {
    Shell shell(server);
    LineReader reader(shell_history_file(),
                      [&](std::string_view typed) { return shell.complete(typed); });
    if (reader.is_interactive()) {
        fmt::print("Connected to {}. Type help for help, and exit to leave.\n",
                   server.endpoint().url);
    }
    converse(
        reader, "eindb> ", [&](const std::string& entry) { return shell.respond(entry); },
        takes_more_lines);
}

}  // namespace eindb::cli
