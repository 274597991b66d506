#include "server/restore_command.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdio>
#include <memory>
#include <optional>

#include "clients/cli/terminal/progress.h"
#include "clients/cli/terminal/text.h"
#include "core/base/parse_number.h"
#include "protocol/language/base/timestamp.h"
#include "server/archive/restore.h"
#include "storage/files/unfinished_folder.h"

namespace eindb::server {
namespace {

struct RestoreArguments {
    std::string place;
    std::string folder;
    /// These two are as they were typed: a number, and an RFC 3339 time.
    std::optional<std::string> commit;
    std::optional<std::string> at;
};

archive::RestoreLimit parse_limit(const RestoreArguments& arguments) {
    archive::RestoreLimit limit;
    if (arguments.commit) {
        limit.commit = parse_number<std::uint64_t>(*arguments.commit);
        if (!limit.commit)
            fail(ErrorCode::bad_request, "'{:.100}' is not a commit's number", *arguments.commit);
    }
    if (arguments.at) limit.time = language::parse_timestamp(*arguments.at);
    return limit;
}

void fetch_with_progress(archive::Place& place, const archive::Point& point,
                         const std::string& folder) {
    fmt::print(stderr, "reading {} from {}\n", cli::byte_size(point.restore_bytes),
               cli::printable(place.location()));
    cli::ProgressBar bar;
    archive::apply_points(place, point, folder,
                          [&](std::uint64_t bytes) { bar.update(bytes, point.restore_bytes); });
}

std::uint64_t verify_with_progress(const std::string& folder) {
    fmt::print(stderr, "verifying\n");
    cli::ProgressBar bar;
    return archive::verify_folder(folder, [&](std::uint64_t bytes) { bar.update(bytes, 0); });
}

void run_restore(const RestoreArguments& arguments, const Settings& engine) {
    // Starting again is costly, so a restore outlasts a few seconds of trouble.
    constexpr int attempts = 7;
    configure(engine);
    std::signal(SIGPIPE, SIG_IGN);
    const archive::RestoreLimit limit = parse_limit(arguments);

    const auto place = archive::open_place(arguments.place, {.attempts = attempts});
    const archive::Point point = archive::choose_point(*place, limit);
    storage::UnfinishedFolder folder(arguments.folder);
    fetch_with_progress(*place, point, folder.draft());
    const std::uint64_t tensors = verify_with_progress(folder.draft());
    folder.finish();
    fmt::print("restored {} into {}: {} tensor{}, verified\n", archive::describe(point.position),
               cli::printable(arguments.folder), tensors, tensors == 1 ? "" : "s");
}

}  // namespace

void add_restore_command(CLI::App& app, const Settings& engine) {
    const auto given = std::make_shared<RestoreArguments>();
    // CLI11 would take an empty value, as from an unset shell variable, for none.
    const auto keep_in = [](std::optional<std::string>& target) {
        return [&target](const std::string& text) { target = text; };
    };
    CLI::App& command = *app.add_subcommand("restore", "Make a data folder from an archive");
    command.add_option("place", given->place, "A folder, or s3://bucket/prefix")->required();
    command.add_option("--data", given->folder, "The folder to make; it may exist if it is empty")
        ->required()
        ->type_name("FOLDER");
    CLI::Option* const commit =
        command
            .add_option_function<std::string>("--commit", keep_in(given->commit),
                                              "Go no further than this commit")
            ->type_name("N");
    command
        .add_option_function<std::string>("--at", keep_in(given->at),
                                          "Or than this time, such as 2026-03-01T09:30:00Z")
        ->type_name("TIME")
        ->excludes(commit);
    command.callback([given, engine] { run_restore(*given, engine); });
}

}  // namespace eindb::server
