#include <CLI/CLI.hpp>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "clients/cli/commands.h"
#include "core/base/parallel.h"
#include "protocol/formats/format.h"
#include "server/base/machine.h"
#include "server/base/text.h"
#include "server/serve.h"

namespace eindb::server {
namespace {

/// Declares the flags of one command, each of which is also `EINDB_NAME` in the environment.
class Flags {
public:
    explicit Flags(CLI::App& command) : command_(&command) {}

    void heading(std::string text) { heading_ = std::move(text); }

    template <class Value>
    CLI::Option* value(const std::string& name, Value& value, const std::string& help) {
        return finish(command_->add_option("--" + name, value, help), name)->capture_default_str();
    }

    CLI::Option* toggle(const std::string& name, bool& value, const std::string& help) {
        return finish(command_->add_flag("--" + name, value, help), name);
    }

    /// For what guards the server, which an unset shell variable must not leave open.
    void guard(const std::string& name, std::string& text, const std::string& help) {
        const auto check = [](const std::string& given) {
            return trim(given).empty() ? "the value is empty" : "";
        };
        guards_.push_back(value(name, text, help)->check(CLI::Validator(check, "")));
    }

    /// The parser takes a variable that is empty for one that is not set.
    void refuse_empty_guards() const {
        for (const CLI::Option* option : guards_) {
            if (option->count() == 0 && std::getenv(option->get_envname().c_str()) != nullptr) {
                throw CLI::ValidationError(option->get_envname(), "the value is empty");
            }
        }
    }

    template <class Count>
    CLI::Option* count(const std::string& name, Count& count, const std::string& help,
                       double least = 1, double most = 1e18) {
        return value(name, count, help)->check(between(least, most))->type_name("N");
    }

    CLI::Option* seconds(const std::string& name, double& seconds, const std::string& help,
                         double least = 0) {
        return value(name, seconds, help)->check(between(least, 1e8))->type_name("SECONDS");
    }

    /// Takes "4GiB", "1.5G", "500MB" and plain bytes.
    template <class Count>
    CLI::Option* size(const std::string& name, Count& bytes, const std::string& help,
                      double least = 1, double most = 1e18) {
        return value(name, bytes, help)
            ->transform(CLI::Validator(size_in_bytes, ""))
            ->check(between(least, most))
            ->type_name("SIZE")
            ->default_str(size_text(bytes));
    }

private:
    CLI::Option* finish(CLI::Option* option, const std::string& name) const {
        std::string variable = "EINDB_" + name;
        std::transform(variable.begin(), variable.end(), variable.begin(),
                       [](unsigned char c) { return c == '-' ? '_' : std::toupper(c); });
        return option->envname(variable)->group(heading_);
    }

    static CLI::Validator between(double least, double most) {
        const auto check = [=](const std::string& text) -> std::string {
            const auto number = parse_number<double>(text);
            if (number && *number >= least && *number <= most) return {};
            return fmt::format("{} is not a number from {} to {}", text, least, most);
        };
        return {check, ""};
    }

    static std::string size_in_bytes(std::string& text) {
        const std::size_t unit_at = std::min(text.find_first_not_of("0123456789."), text.size());
        const std::string_view unit = trim(std::string_view(text).substr(unit_at));
        auto bytes = parse_number<double>(std::string_view(text).substr(0, unit_at));

        double scale = unit.empty() || equals_ignoring_case(unit, "B") ? 1 : 0;
        double binary = 1;
        double decimal = 1;
        for (const std::string prefix : {"K", "M", "G", "T"}) {
            binary *= 1024;
            decimal *= 1000;
            if (equals_ignoring_case(unit, prefix + "B")) scale = decimal;
            if (equals_ignoring_case(unit, prefix + "iB")) scale = binary;
            if (equals_ignoring_case(unit, prefix)) scale = binary;
        }
        if (!bytes || scale == 0)
            return fmt::format("{} is not a size such as 512MiB or 4GiB", text);
        text = fmt::format("{:.0f}", *bytes * scale);
        return {};
    }

    static std::string size_text(std::uint64_t bytes) {
        std::string_view unit;
        for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
            if (bytes % 1024 != 0) break;
            bytes /= 1024;
            unit = larger;
        }
        return fmt::format("{}{}", bytes, unit);
    }

    CLI::App* command_;
    std::string heading_ = "Options";
    std::vector<const CLI::Option*> guards_;
};

/// Resident memory may reach twice the budget.
std::size_t default_memory(const MachineLimits& machine) {
    constexpr std::size_t mebibyte = std::size_t{1} << 20U;
    const std::size_t half = machine.memory_bytes.value_or(SIZE_MAX) / 2 / mebibyte * mebibyte;
    return std::clamp(half, mebibyte, Settings{}.memory_bytes);
}

/// The flags that need some work before they become part of a `Config`.
struct ServeFlags {
    const MachineLimits machine = machine_limits();
    Config config{.engine = {.memory_bytes = default_memory(machine)}};
    std::string token_file;
    std::string read_token_file;
    double transaction_idle_seconds = config.storage.transaction_idle.count();
};

void add_basic_flags(Flags& flags, Config& config) {
    flags.value("data", config.storage.folder, "The database's folder")->type_name("FOLDER");
    flags.value("host", config.transport.host, "The address to listen on");
    flags.count("port", config.transport.port, "The port to listen on; 0 picks a free one", 0,
                65535);
    flags.count("threads", config.engine.threads, "Compute threads; 0 is one for each usable core",
                0, 4096);
    flags.size("memory", config.engine.memory_bytes, "The budget for cache and work", 1U << 20U);
    flags.seconds("timeout", config.timeout_seconds,
                  "How long a request may compute; 0 is for ever");
    flags.size("block-size", config.engine.block_bytes, "The size of a new dense tensor's blocks",
               16, 4U << 20U);
    flags.value("log-format", config.log_format, "How log lines are written")
        ->check(CLI::IsMember({"text", "json"}));
    flags.value("log-level", config.log_level, "The least that is logged; requests are info")
        ->check(CLI::IsMember({"debug", "info", "error", "off"}));
}

void add_access_flags(Flags& flags, ServeFlags& given) {
    AccessOptions& access = given.config.access;
    http::TransportOptions& transport = given.config.transport;

    flags.heading("Access");
    flags.guard("token", access.token, "The token that may read and write");
    flags.guard("token-file", given.token_file, "The same, from a file");
    flags.guard("read-token", access.read_token, "The token that may only read");
    flags.guard("read-token-file", given.read_token_file, "The same, from a file");
    flags.toggle("read-only", access.read_only, "Refuse every write");
    flags.toggle("no-auth", access.no_auth, "Serve other machines without a token");
    flags.value("allow-origin", access.allowed_origins, "A web origin whose pages may call")
        ->delimiter(',')
        ->default_str("");
    flags.guard("tls-cert", transport.tls_certificate, "A PEM certificate chain");
    flags.guard("tls-key", transport.tls_key, "Its PEM key");
}

void add_limit_flags(Flags& flags, ServeFlags& given) {
    Config& config = given.config;
    http::TransportOptions& transport = config.transport;
    flags.heading("Limits");
    flags.size("max-header-size", transport.max_header_bytes, "A request's URL and headers", 256);
    flags.size("max-program-size", config.max_program_bytes, "A program with its text parameters");
    flags.count("max-nesting", config.language.nesting, "Brackets and blocks within a program");
    flags.count("max-list-length", config.language.list_length, "Items in a program's list");
    flags.size("max-string-size", config.language.string_bytes, "A program's string");
    flags.size("max-program-memory", config.language.memory_bytes, "A program's lists and graph");
    flags.count("max-graph-nodes", config.engine.max_graph_nodes, "Operations in one plan");
    flags.count("max-dense-elements", config.engine.max_dense_elements, "Elements in one walk");
    flags.count("max-connections", transport.max_connections, "Open connections");
    flags.count("max-running", config.max_running,
                "Requests at once in each queue; 0 follows --memory", 0);
    flags.count("max-queued", config.max_queued, "Requests that wait for their turn", 0);
    flags.count("max-transactions", config.storage.max_transactions, "Open transactions");
    flags.count("max-snapshots", config.storage.max_snapshots, "Open snapshots");
    flags.count("max-contexts", config.max_contexts, "Open contexts");
    flags.size("max-spill-size", config.storage.max_spill_bytes, "Temporary files, together");
    flags.seconds("idle-timeout", transport.idle_seconds, "The wait for a client or a turn", 0.001);
    flags.seconds("transaction-timeout", given.transaction_idle_seconds,
                  "The life of an idle transaction", 0.001);
    flags.seconds("drain-timeout", transport.drain_seconds, "The wait for requests when stopping");
}

void read_token_file(const std::string& path, std::string& token) {
    if (path.empty()) return;
    if (!token.empty()) fail(ErrorCode::bad_request, "give a token or its file {}, not both", path);
    std::ifstream file(path);
    std::getline(file, token);
    token = trim(token);
    if (token.empty()) fail(ErrorCode::bad_request, "cannot read a token from {}", path);
}

Config finish_config(const ServeFlags& given) {
    Config config = given.config;
    config.storage.transaction_idle = storage::Seconds(given.transaction_idle_seconds);
    if (config.engine.threads == 0 && given.machine.cores) {
        config.engine.threads = std::min<std::size_t>(*given.machine.cores, thread_count());
    }
    read_token_file(given.token_file, config.access.token);
    read_token_file(given.read_token_file, config.access.read_token);
    if (config.access.has_tokens() && config.access.token == config.access.read_token) {
        fail(ErrorCode::bad_request, "the read token must differ from the token that may write");
    }
    if (config.transport.tls_certificate.empty() != config.transport.tls_key.empty()) {
        fail(ErrorCode::bad_request, "--tls-cert and --tls-key go together");
    }
    return config;
}

cli::FileFormats formats_for_commands() {
    std::vector<cli::FileFormat> rows;
    for (const Format& format : formats()) {
        rows.push_back({.name = std::string(format.name),
                        .is_text = format.is_text,
                        .has_url_ending = is_url_ending(format.name),
                        .is_read = format.read != nullptr,
                        .is_written = format.write != nullptr,
                        .holds_named_tensors = format.write_many != nullptr});
    }
    return cli::FileFormats(std::move(rows));
}

int run(int argc, char** argv) {
    constexpr int usage_status = 2;
    CLI::App app("eindb, a tensor database", "eindb");
    app.set_version_flag("--version", "eindb " EINDB_VERSION);
    app.require_subcommand(0, 1);

    ServeFlags given;
    CLI::App* const command = app.add_subcommand("serve", "Run the server");
    Flags flags(*command);
    add_basic_flags(flags, given.config);
    add_access_flags(flags, given);
    add_limit_flags(flags, given);
    command->callback([&] {
        flags.refuse_empty_guards();
        serve(finish_config(given));
    });
    cli::add_commands(app, formats_for_commands());

    try {
        app.parse(argc, argv);
    } catch (const CLI::RuntimeError& failure) {
        return failure.get_exit_code();
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : usage_status;
    }
    if (!app.get_subcommands().empty()) return 0;
    std::fputs(app.help().c_str(), stderr);
    return usage_status;
}

}  // namespace
}  // namespace eindb::server

int main(int argc, char** argv) {
    try {
        return eindb::server::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "eindb: %s\n", error.what());
        return 1;
    }
}
