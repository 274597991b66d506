#include "server/following/follower.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "server/base/log.h"
#include "server/base/text.h"
#include "storage/base/clock.h"
#include "storage/base/coding.h"
#include "storage/base/crypto.h"

namespace eindb::server {
namespace {

using namespace std::chrono_literals;

/// Under a steady load, commits gather for this long, so that they share a stream and a sync.
constexpr std::chrono::milliseconds gathering_time = 20ms;
/// A leader answers each second. One whose machine is lost does not even close the connection.
constexpr std::chrono::seconds longest_usual_silence = 3s;
constexpr std::chrono::milliseconds first_retry_pause = 50ms;
constexpr std::chrono::milliseconds longest_retry_pause = 2s;

/// The host's name, and a digest of the folder's path.
std::string follower_name(const std::string& folder) {
    std::array<char, 64> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    std::string host = buffer.data();
    std::erase_if(host,
                  [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; });
    const std::string path = std::filesystem::canonical(folder);
    return fmt::format("{}-{:08x}", host,
                       static_cast<std::uint32_t>(storage::checksum(storage::bytes_of(path))));
}

std::string message_in(const IncomingReply& reply) {
    const auto body = nlohmann::json::parse(reply.body, nullptr, false);
    const nlohmann::json::json_pointer message("/error/message");
    return body.contains(message) && body[message].is_string() ? body[message].get<std::string>()
                                                               : "it gives no reason";
}

}  // namespace

std::string leader_url(std::string_view given) {
    std::string_view address = trim(given);
    const bool is_secure = starts_with_ignoring_case(address, "https://");
    if (is_secure || starts_with_ignoring_case(address, "http://"))
        address.remove_prefix(address.find("//") + 2);
    while (address.ends_with('/')) address.remove_suffix(1);
    // The URL appears in replies and logs, so it must hold no password.
    if (address.empty() || address.find("//") != std::string_view::npos ||
        address.find_first_of("@?# ") != std::string_view::npos) {
        fail(ErrorCode::bad_request,
             "--follow takes an address such as http://db.example:8702; a token goes in "
             "--follow-token-file");
    }
    return fmt::format("{}://{}", is_secure ? "https" : "http", address);
}

Follower::Follower(storage::Replication& replica, Leader leader, const std::string& folder)
    : replica_(replica),
      leader_(std::move(leader)),
      folder_(folder),
      name_(follower_name(folder)),
      request_id_(storage::random_id()) {
    check_leader();
    log::info(fmt::format("following {} as {}", leader_.url, name_));
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Follower::Status Follower::status() const {
    const std::uint64_t commit = replica_.position().commit;
    const std::lock_guard lock(mutex_);
    Status now = status_;
    now.leader_commit = std::max(now.leader_commit, commit);
    now.lag_commits = now.leader_commit - commit;
    const std::chrono::duration<double> since_level = Clock::now() - level_at_;
    if (!now.is_connected || now.lag_commits > 0 || since_level > longest_usual_silence)
        now.lag_seconds = since_level.count();
    return now;
}

OutgoingRequest Follower::request_for(const std::string& arguments) const {
    OutgoingRequest request{.url = fmt::format("{}/v1/stream?since={}&{}", leader_.url,
                                               replica_.position().to_text(), arguments)};
    request.headers.push_back("X-Request-Id: " + request_id_);
    if (!leader_.token.empty()) request.headers.push_back("Authorization: Bearer " + leader_.token);
    return request;
}

void Follower::refuse_divergence(std::string_view reason) const {
    fail(
        ErrorCode::conflict,
        "the history in {0} has diverged from that of {1}: {2}. Nothing was changed. If {1} is the "
        "right leader, move {0} away and follow from an empty folder; to keep what {0} holds, "
        "serve it without --follow",
        folder_, leader_.url, reason);
}

void Follower::check_reply(const IncomingReply& reply) const {
    if (reply.is_success()) return;
    if (reply.status == 409 && reply.body.find(R"("conflict")") != std::string::npos)
        refuse_divergence(message_in(reply));
    if (reply.status == 401 || reply.status == 403) {
        fail(ErrorCode::forbidden,
             "{} does not let this follower in ({}); --follow-token-file must hold its --token or "
             "--read-token",
             leader_.url, message_in(reply));
    }
    // Any other status may be that of a proxy whose server is away.
    fail(reply.status == 400 ? ErrorCode::bad_request : ErrorCode::busy,
         "{}/v1/stream answers with status {}: {}", leader_.url, reply.status, message_in(reply));
}

void Follower::check_leader() const {
    OutgoingRequest request = request_for("check=true");
    request.patience = 3s;
    try {
        check_reply(HttpClient().send(request, [](std::string_view) {}));
    } catch (const Error& error) {
        // A follower must serve reads while its leader is away.
        if (error.code() != ErrorCode::busy) throw;
    }
}

void Follower::run(const std::stop_token& stop) {
    HttpClient client(stop);
    std::chrono::milliseconds retry_pause = first_retry_pause;
    std::set<ErrorCode> logged_failures;
    while (!stop.stop_requested()) {
        Clock::time_point next = Clock::now();
        try {
            if (!take_stream(client)) next += gathering_time;
            if (!std::exchange(logged_failures, {}).empty()) log::info("following again");
            retry_pause = first_retry_pause;
        } catch (const std::exception& error) {
            // A lasting failure is logged once, though each attempt may word it differently.
            const auto* known = dynamic_cast<const Error*>(&error);
            const ErrorCode code = known != nullptr ? known->code() : ErrorCode::internal;
            if (logged_failures.insert(code).second && !stop.stop_requested())
                log::error(fmt::format("cannot follow {}: {}", leader_.url, error.what()));
            next = Clock::now() + retry_pause;
            retry_pause = std::min(2 * retry_pause, longest_retry_pause);
            const std::lock_guard lock(mutex_);
            status_.is_connected = false;
        }
        storage::pause_for(next - Clock::now(), stop);
    }
}

bool Follower::take_stream(HttpClient& client) {
    const std::unique_ptr<storage::ChangeApplier> applier = replica_.apply();
    // An answer at least each second shows that the leader is there, and renews its pins.
    std::string arguments =
        fmt::format("follower={}&wait={}", name_, status().is_connected ? 1 : 0);
    if (const auto bookmark = replica_.bookmark()) arguments += "&bookmark=" + bookmark->to_text();

    std::optional<Clock::time_point> began;
    const IncomingReply reply = client.send(request_for(arguments), [&](std::string_view bytes) {
        try {
            applier->write(storage::bytes_of(bytes));
        } catch (const Error& error) {
            if (error.code() == ErrorCode::conflict) refuse_divergence(error.what());
            throw;
        }
        if (const auto target = applier->target(); target && !began) {
            began = Clock::now();
            const std::lock_guard lock(mutex_);
            status_ = {.is_connected = true, .leader_commit = target->commit};
        }
    });
    check_reply(reply);
    applier->finish();

    const std::lock_guard lock(mutex_);
    level_at_ = began.value_or(level_at_);
    return reply.headers.contains(sync_header);
}

}  // namespace eindb::server
