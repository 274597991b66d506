// The leader's end of following.

#include <algorithm>
#include <cctype>
#include <utility>

#include "server/request/request.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/piece_stream.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter stream_since{
    "since", Kind::word, "The position that the receiver has; without it, the whole database."};
constexpr UrlParameter stream_wait{"wait", Kind::natural,
                                   "Seconds to wait for a commit, if there is none since."};
constexpr UrlParameter follower{"follower", Kind::word,
                                "The name of the follower that has that position on disk."};
constexpr UrlParameter bookmark{"bookmark", Kind::word, "How far an earlier stream had come."};
constexpr UrlParameter check{"check", Kind::flag,
                             "Only checks that the position lies in this history."};

}  // namespace parameter

namespace payload {

constexpr Payload changes_stream{.forms = {{{"application/octet-stream"}}}};

}  // namespace payload

namespace {

constexpr Index longest_stream_wait_seconds = 60;

std::string checked_follower_name(const std::string& name) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '-' || c == '.';
    };
    if (name.size() <= 100 && std::ranges::all_of(name, is_plain)) return name;
    fail(ErrorCode::bad_request,
         "a follower's name is up to 100 letters, digits, dots and hyphens");
}

/// A server that followed itself would never lag, and so look healthy while it gets nothing.
void refuse_own_request(const Request& request) {
    const Follower* const follower = request.shared().follower;
    if (follower == nullptr || follower->request_id() != request.id()) return;
    fail(ErrorCode::bad_request,
         "that is this server's own address; --follow must name its leader");
}

void get_stream(Request& request) {
    refuse_own_request(request);
    const UrlArguments& arguments = request.arguments();
    storage::Replication& replication = request.database().replication();
    const storage::StreamPosition since =
        arguments.parsed(parameter::stream_since, storage::StreamPosition::from_text)
            .value_or(storage::StreamPosition());
    const auto bookmark = arguments.parsed(parameter::bookmark, storage::Bookmark::from_text);
    replication.check_history(since);
    if (arguments.is_on(parameter::check)) return request.reply_without_body(204);

    if (auto name = arguments.parsed(parameter::follower, checked_follower_name))
        request.database().followers().note({std::move(*name), since.commit});
    if (replication.position().commit == since.commit) {
        const Index seconds = arguments.natural(parameter::stream_wait).value_or(0);
        request.park_until({.after = since.commit},
                           static_cast<double>(std::min(seconds, longest_stream_wait_seconds)));
    }

    request.lift_time_limit();
    if (request.config().storage.sync_followers > 0) request.set_header(sync_header, "1");
    PieceStream content(replication.changes_since(since, bookmark));
    request.stream("application/octet-stream", content);
}

}  // namespace

Routes stream_routes() {
    return {
        {.methods = "GET",
         .path = "/v1/stream",
         .access = AccessLevel::server,
         .handle = get_stream,
         .id = "stream",
         .summary = "Send a follower what it lacks",
         .parameters = {&parameter::stream_since, &parameter::stream_wait, &parameter::follower,
                        &parameter::bookmark, &parameter::check},
         .gives = payload::changes_stream,
         .statuses = {200, 204},
         // Writes may be waiting for a follower, so it must not queue behind them.
         .queue = QueueKind::none,
         .is_routine = true},
    };
}

}  // namespace eindb::server
