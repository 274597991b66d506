#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>

#include "clients/cli/commands.h"
#include "protocol/formats/format.h"
#include "server/base/machine.h"
#include "server/restore_command.h"
#include "server/serve_command.h"

namespace eindb::server {
namespace {

/// Resident memory may reach twice the budget.
std::size_t default_memory(const MachineLimits& machine) {
    constexpr std::size_t mebibyte = std::size_t{1} << 20U;
    const std::size_t half = machine.memory_bytes.value_or(SIZE_MAX) / 2 / mebibyte * mebibyte;
    return std::clamp(half, mebibyte, Settings{}.memory_bytes);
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

    const MachineLimits machine = machine_limits();
    const Settings engine{.memory_bytes = default_memory(machine)};
    add_serve_command(app, engine, machine.cores);
    add_restore_command(app, engine);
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
