#pragma once

// How a subcommand and its options are declared.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <string>

#include "clients/cli/actions/actions.h"

namespace eindb::cli {

inline constexpr const char* client_group = "Commands for a running server";

/// What the options of one run write into.
struct CommandContext {
    Endpoint endpoint;
    CommandLine arguments;
};

using Action = void (*)(HttpClient&, const CommandLine&);

/// Runs a parsed command, and turns its failure into a message and an exit status.
void invoke(Action action, const CommandContext& invocation);

void add_endpoint_options(CLI::App& app, Endpoint& endpoint);

/// Declares one subcommand.
class Command {
public:
    Command(CLI::App& root, const std::shared_ptr<CommandContext>& invocation,
            const std::string& name, const std::string& description, Action action)
        : app_(root.add_subcommand(name, description)), invocation_(invocation.get()) {
        app_->group(client_group);
        app_->callback([action, invocation] { invoke(action, *invocation); });
    }

    template <class T>
    Command& required(const std::string& flags, T CommandLine::* field, const std::string& help) {
        app_->add_option(flags, invocation_->arguments.*field, help)->required();
        return *this;
    }

    template <class T>
    Command& optional(const std::string& flags, T CommandLine::* field, const std::string& help) {
        app_->add_option(flags, invocation_->arguments.*field, help);
        return *this;
    }

    /// An option whose value goes to the server, as the query parameter of its last name.
    Command& parameter(const std::string& flags, const std::string& help) {
        const auto set = [&parameters = parameters(), name = parameter_name(flags)](
                             const std::string& value) { parameters[name] = value; };
        app_->add_option_function<std::string>(flags, set, help);
        return *this;
    }

    /// An argument that must be given, and goes to the server as the query parameter `name`.
    Command& required_parameter(const std::string& placeholder, const std::string& name,
                                const std::string& help) {
        parameter(placeholder + ",--" + name, help);
        app_->get_option("--" + name)->required();
        return *this;
    }

    /// A flag that sets the query parameter of its last name to true.
    Command& flag(const std::string& flags, const std::string& help) {
        const auto set = [&parameters = parameters(), name = parameter_name(flags)] {
            parameters[name] = "true";
        };
        app_->add_flag_callback(flags, set, help);
        return *this;
    }

    /// A flag that the command itself looks at.
    Command& own_flag(const std::string& flags, bool CommandLine::* field,
                      const std::string& help) {
        app_->add_flag(flags, invocation_->arguments.*field, help);
        return *this;
    }

    /// `--format`, whose help lists the formats that have `ability`.
    Command& format(bool FileFormat::* ability, const std::string& fallback) {
        const std::string choices = invocation_->endpoint.formats.list(ability);
        return parameter("--format", choices + " (default: " + fallback + ")");
    }

    Command& exclusive(const std::string& one, const std::string& other) {
        app_->get_option(one)->excludes(other);
        return *this;
    }

    Command& reads_the_past() {
        return parameter("--commit", "Read as of this commit")
            .parameter("--at", "Read as of this RFC 3339 time")
            .parameter("--tag", "Read as of this tag");
    }

    Command& awaits_a_commit() {
        return parameter("--min-commit", "Wait until the server, a follower, has this commit");
    }

    Command& writes_a_version() {
        return parameter("--chain", "sync keeps the current state; block keeps every version")
            .packs_blocks();
    }

    Command& packs_blocks() {
        return parameter("--chunks",
                         "The shape of the blocks: rows, auto, or extents such as 64,32,32")
            .parameter("--compression", "auto, none or max")
            .parameter("-m,--message", "A note for the history");
    }

    Command& reads_a_table() {
        return parameter("--columns", "The columns of a table to keep, by name or number")
            .parameter("--skip", "Lines of a table to ignore at the start")
            .parameter("--separator", "A table's separator (default: detected)")
            .parameter("--decimal", "A table's decimal mark (default: detected)")
            .parameter("--header",
                       "Whether a table's first row names its columns (default: detected)")
            .parameter("--units", "Rows to ignore under a table's header (default: detected)")
            .parameter("--missing",
                       "Further spellings of a missing value in a table, such as '?,-999'")
            .parameter("--quote",
                       "The character that quotes a table's cells, or none (default: \")")
            .parameter("--comment", "The character that starts a comment, or none (default: #)")
            .parameter("--date-format", "How a table's dates are written, such as %d/%m/%Y");
    }

    Command& binds_parameters() {
        app_->add_option("-p,--param", invocation_->arguments.bindings,
                         "NAME=VALUE, where the value is JSON or else a string; or NAME=@FILE")
            ->allow_extra_args(false);
        return *this;
    }

    Command& prints_values() {
        return optional("-o,--output", &CommandLine::output, "The file to write, or -")
            .format(&FileFormat::is_written, "the file's ending; txt on standard output")
            .parameter("--nonfinite", "NaN and infinities in JSON: halt, error, null or string")
            .flag("--nested", "Nest JSON data by axis");
    }

    Command& prints_a_table() {
        const auto set = [&json = invocation_->arguments.json](const std::string& format) {
            if (format != "txt" && format != "json") {
                throw CLI::ValidationError("--format", "choose txt or json, not " + format);
            }
            json = format == "json";
        };
        app_->add_option_function<std::string>("--format", set, "txt, or json for scripts");
        return *this;
    }

    Command& grants_rights() {
        TokenRights& rights = invocation_->arguments.rights;
        const auto repeated = [&](const char* flag, std::vector<std::string>& items,
                                  const char* help) {
            const auto add = [&items](const std::string& item) { items.push_back(item); };
            app_->add_option_function<std::string>(flag, add, help)->trigger_on_parse();
        };
        repeated("--read", rights.read, "A prefix that it may read, or '' for all; repeatable");
        repeated("--write", rights.write, "A prefix that it may read and write; repeatable");
        repeated("--call", rights.call, "A stored program that it may call; repeatable");
        const std::map<std::string, double> units{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
        app_->add_option("--ttl", rights.seconds, "How long it lasts, such as 90s, 12h or 30d")
            ->transform(CLI::AsNumberWithUnit(units));
        return *this;
    }

    /// Ends the declaration.
    void examples(std::initializer_list<const char*> lines) {
        add_endpoint_options(*app_, invocation_->endpoint);
        std::string footer = "Examples:";
        for (const char* line : lines) footer.append("\n  ").append(line);
        app_->footer(footer);
    }

private:
    static std::string parameter_name(const std::string& flags) {
        std::string name = flags.substr(flags.rfind("--") + 2);
        std::replace(name.begin(), name.end(), '-', '_');
        return name;
    }

    QueryString& parameters() { return invocation_->arguments.parameters; }

    CLI::App* app_;
    CommandContext* invocation_;
};

}  // namespace eindb::cli
