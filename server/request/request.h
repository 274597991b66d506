#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/memory.h"
#include "protocol/formats/bytes.h"
#include "server/request/route.h"
#include "server/request/shared.h"

namespace eindb::server {

/// One request, as its handler sees it. A handler ends by calling `reply` or `stream`, or by
/// throwing an `Error`.
///
/// The time limit is already running. It starts again whenever more of the body arrives, and
/// stands still while the client is slow to take the reply.
class Request final : private ByteSource {
public:
    Request(Shared& shared, http::Exchange& exchange);

    /// Checks the query parameters, waits for the request's turn, and runs the route's handler.
    void run(const RouteMatch& match, std::string_view query, AccessLevel granted);

    const Shared& shared() const { return *shared_; }
    const Config& config() const { return shared_->config; }
    storage::Database& database() const { return shared_->database; }

    std::string_view method() const { return exchange_->method(); }
    std::optional<std::string_view> header(std::string_view name) const;
    /// What stood for the route's `position`th `{x}`, decoded.
    std::string path_argument(std::size_t position) const;
    bool has_path_arguments() const { return !match_->arguments.empty(); }
    /// As `RouteMatch::ending`.
    std::string_view path_ending() const { return match_->ending; }
    const UrlArguments& arguments() const { return arguments_; }
    /// At least what the route needs.
    AccessLevel access() const { return access_; }

    /// Check what can be checked before these three, which tell the client to send the body.
    bool has_body();
    /// With its `Content-Encoding` undone.
    ByteSource& body();
    /// The rest of `source`, the body or a part of it, counted against the memory budget. Throws
    /// `too_large` once all that was read in this way passes `--max-program-size`.
    std::string read_text(ByteSource& source);

    /// Counts `bytes` more against the memory budget until the request ends. Throws `too_large` or
    /// `busy`, naming `purpose`.
    void hold_memory(std::size_t bytes, std::string_view purpose);

    /// Says that the request's writes may be on disk, so that no later failure is reported as an
    /// error, which would tell the client that nothing changed.
    void note_commit();
    /// Restarts the time limit whenever some of the reply is sent, for work that is only a copy.
    void allow_long_download() { sending_renews_time_ = true; }
    /// Waits for room among the large transfers if `bytes` makes this one; call it before encoding.
    void expect_reply_of(std::uint64_t bytes);

    void set_header(std::string_view name, std::string value);
    /// Names, in `Vary`, a request header that the reply depends on.
    void vary_by(std::string_view header);
    /// For a request that succeeds, but probably does not do what was meant.
    void warn(std::string_view message);
    void reply(int status, std::string_view media_type, std::string_view body);
    /// Adds the final newline.
    void reply_json(int status, std::string document);
    void reply_without_body(int status);
    /// Sends 200 once the first MiB of `content` is computed. A later failure aborts the
    /// connection.
    void stream(std::string_view media_type, ByteStream& content);

    /// Answers with an error, unless it is too late for that.
    void reply_error(const ErrorReply& error);

    /// The status is 0 until one is sent.
    int status() const { return head_was_sent_ ? head_.status : 0; }
    std::uint64_t bytes_in() const { return bytes_in_; }
    std::uint64_t bytes_out() const { return bytes_out_; }

private:
    using Time = std::chrono::steady_clock::time_point;

    std::string_view next() override;
    void check_content_headers();
    void open_body();
    void read_body_start();
    std::size_t receive(std::span<std::byte> into);
    void enter(RequestQueue& queue);
    void settle_head(int status, std::string_view media_type);
    void send(const Chunks& chunks);
    void send(std::string_view bytes);
    void restart_clock();
    void extend_clock(Time waited_since);

    Shared* shared_;
    http::Exchange* exchange_;
    const RouteMatch* match_ = nullptr;
    UrlArguments arguments_;
    AccessLevel access_ = AccessLevel::open;

    RequestQueue::Ticket ticket_;
    std::optional<Time> deadline_;
    bool sending_renews_time_ = false;

    /// The start of the body, which is read before the request takes a place in a queue.
    std::optional<std::string> body_start_;
    bool body_start_was_given_ = false;
    bool body_has_ended_ = false;
    Buffer body_buffer_;
    bool body_is_gzipped_ = false;
    std::unique_ptr<ByteSource> decoded_body_;
    std::size_t text_bytes_ = 0;

    std::size_t held_bytes_ = 0;
    std::vector<Reservation> held_memory_;

    http::ResponseHead head_;
    bool head_was_sent_ = false;
    bool has_committed_ = false;
    std::uint64_t bytes_in_ = 0;
    std::uint64_t bytes_out_ = 0;
};

}  // namespace eindb::server
