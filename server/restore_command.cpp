#include "server/restore_command.h"

#include <csignal>
#include <cstdio>

#include "clients/cli/terminal/progress.h"
#include "clients/cli/terminal/text.h"
#include "protocol/language/base/timestamp.h"
#include "server/archive/restore.h"
#include "server/base/text.h"
#include "storage/files/unfinished_folder.h"

namespace eindb::server {
namespace {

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

}  // namespace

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

}  // namespace eindb::server
