// A request over all its attempts: retrying it, showing its progress, and cancelling it.

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>
#include <random>
#include <string>

#include "clients/cli/http/attempt.h"
#include "clients/cli/http/client.h"
#include "clients/cli/http/files.h"
#include "clients/cli/http/replies.h"
#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/signals.h"

namespace eindb::cli {

namespace {

constexpr int first_pause_milliseconds = 20;
constexpr int longest_pause_milliseconds = 4000;
constexpr std::chrono::seconds side_request_limit{2};
constexpr const char* doubt_notice =
    "; any write in the request was made either whole or not at all";

std::string random_word() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

/// A key keeps a write from being made twice, but not a change to a context's locals.
bool can_send_again(const HttpRequest& request) {
    const auto is_pipe = [](const FormField& field) {
        std::error_code ignored;
        return field.is_file && !std::filesystem::is_regular_file(field.value, ignored);
    };
    return std::ranges::none_of(request.form, is_pipe) && !request.only_tidies_up &&
           !request.parameters.contains("context") &&
           (request.file == nullptr || request.file->rewind());
}

/// Whether the server refused a write only after it had found no earlier copy of it.
bool settles_doubt(const Refusal& refusal) {
    const std::string& code = refusal.code();
    return !code.empty() && code != "unauthorized" && code != "forbidden" && code != "busy" &&
           code != "cancelled" && code != "timeout";
}

}  // namespace

class HttpClient::Delivery {
public:
    Delivery(HttpClient& client, const HttpRequest& request) : client_(client), request_(request) {}

    void run(const Sink& sink, Progress progress) {
        std::vector<std::string> headers{"X-Request-Id: " + id_};
        if (request_.may_write())
            headers.push_back("Idempotency-Key: " + random_word() + random_word());
        const SignalTrap trap;
        while (true) {
            Attempt attempt{.headers = headers};
            // A request that asks the server to wait for something is silent on purpose.
            if (!request_.parameters.contains("wait"))
                attempt.show_work = [this](ProgressBar& bar) { show_work(bar); };
            try {
                return client_.send_once(request_, sink, progress, attempt);
            } catch (const Interrupted&) {
                // Hanging up cancels a request too, but a proxy may not pass that on.
                const bool is_running = attempt.was_sent && attempt.status == 0;
                if (is_running) ask_aside({"DELETE", "/v1/requests/" + id_});
                is_in_doubt_ = is_in_doubt_ || is_running;
                throw Interrupted("interrupted" + doubt());
            } catch (const NoAnswer& failure) {
                is_in_doubt_ = is_in_doubt_ || attempt.was_sent;
                if (attempt.has_delivered) throw;
                if (!await_retry(attempt)) throw Failure(failure.what() + doubt());
            } catch (const Refusal& refusal) {
                // A proxy's own error says nothing about what the server behind it did.
                const bool is_lost = refusal.code().empty() && refusal.status() >= 500;
                is_in_doubt_ = is_in_doubt_ || is_lost;
                if ((is_lost || refusal.code() == "busy") && await_retry(attempt)) continue;
                if (doubt().empty() || attempt.is_replayed || settles_doubt(refusal)) throw;
                throw Failure(refusal.what() + doubt());
            }
        }
    }

private:
    std::string doubt() const { return is_in_doubt_ && request_.may_write() ? doubt_notice : ""; }

    /// False if there is to be none. A server that has never been seen is not waited for.
    bool await_retry(const Attempt& failed) {
        std::optional<bool>& honours_keys = client_.honours_keys_;
        was_reached_ = was_reached_ || failed.was_sent;
        if (!honours_keys.value_or(was_reached_) || !can_send_again(request_)) return false;
        while (retries_++ < client_.endpoint_.retries) {
            pause();
            if (!request_.may_write() || honours_keys == true) return true;
            // A proxy may answer for a server that is still starting, which decides nothing.
            ask_aside({.path = "/health"});
            if (honours_keys.has_value()) return *honours_keys;
        }
        honours_keys.reset();
        return false;
    }

    void pause() {
        std::random_device random;
        const int half = longest_pause_ / 2;
        poll(nullptr, 0, half + std::uniform_int_distribution(0, half)(random));
        if (SignalTrap::sprung()) throw Interrupted("interrupted" + doubt());
        longest_pause_ = std::min(2 * longest_pause_, longest_pause_milliseconds);
    }

    /// On a connection of its own. Empty unless it succeeds.
    std::string ask_aside(const HttpRequest& request) {
        if (client_.honours_keys_ == false) return {};
        HttpClient aside(client_.endpoint_);
        Attempt attempt{.time_limit = side_request_limit};
        std::string body;
        try {
            const auto sink = [&](std::string_view bytes) { body += bytes; };
            aside.send_once(request, sink, Progress::hidden, attempt);
        } catch (const Failure&) {
            body.clear();
        }
        if (aside.honours_keys_) client_.honours_keys_ = aside.honours_keys_;
        return body;
    }

    void show_work(ProgressBar& bar) {
        const auto listing = ask_aside({.path = "/v1/requests", .parameters = {{"id", id_}}});
        try {
            for (const RequestEntry& entry : parse_requests(listing)) {
                bar.show_work(entry.is_waiting, entry.pass, entry.progress);
            }
        } catch (const Failure&) {
            return;  // The request itself may still succeed.
        }
    }

    HttpClient& client_;
    const HttpRequest& request_;
    const std::string id_ = random_word();
    int retries_ = 0;
    int longest_pause_ = first_pause_milliseconds;
    bool was_reached_ = false;
    /// Whether the server may have had the whole request without its answer arriving.
    bool is_in_doubt_ = false;
};

void HttpClient::stream(const HttpRequest& request, const Sink& sink, Progress progress) {
    Delivery(*this, request).run(sink, progress);
}

}  // namespace eindb::cli
