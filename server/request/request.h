#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memory/reservation.h"
#include "protocol/formats/base/bytes.h"
#include "server/request/body.h"
#include "server/request/route.h"
#include "server/request/shared.h"

namespace eindb::server {

/// One request, as its handler sees it. A handler ends by calling `reply` or `stream`, or by
/// throwing an `Error`.
///
/// The time limit is already running. It starts again whenever more of the body arrives, and
/// stands still while the request waits, be it for a lock or for its client.
class Request {
public:
    Request(Shared& shared, http::Exchange& exchange);

    void set_caller(Caller caller) { caller_ = std::move(caller); }
    /// Checks the query parameters, waits for the request's turn, and runs the route's handler.
    void run(const RouteMatch& match, std::string_view query);

    const Shared& shared() const { return *shared_; }
    const Config& config() const { return shared_->config; }
    storage::Database& database() const { return shared_->database; }
    Contexts& contexts() const { return shared_->contexts; }
    Tokens& tokens() const { return shared_->tokens; }
    Programs& programs() const { return shared_->programs; }
    RunningRequests& running_requests() const { return shared_->running; }

    const std::string& id() const { return id_; }

    std::string_view method() const { return exchange_->method(); }
    std::optional<std::string_view> header(std::string_view name) const;
    /// What stood for the route's `position`th `{x}`, decoded.
    std::string path_argument(std::size_t position) const;
    bool has_path_arguments() const { return !match_->arguments.empty(); }
    /// As `RouteMatch::ending`.
    std::string_view path_ending() const { return match_->ending; }
    const UrlArguments& arguments() const { return arguments_; }
    /// The most that the caller may do, up to `write`.
    AccessLevel access() const { return caller_.level; }
    /// To which names. `DatabaseHandle` passes them to storage.
    const storage::Rights& rights() const { return caller_.rights; }
    /// The name of the request's token, if it has one.
    std::optional<std::string> author() const { return rights().author(); }
    /// Null unless the request has a named one.
    const Token* token() const { return caller_.token.get(); }
    /// From here on, a named token has the rights of a stored program; see `inside_program`.
    void enter_program(std::string_view name) {
        caller_ = inside_program(config().access, caller_, name);
    }
    /// The same for all requests with one token, and no secret.
    std::string_view owner() const;
    /// Whether it may list and cancel the requests of every token.
    bool oversees_requests() const { return caller_.is_admin; }

    /// Shows the start of `text` in the list of requests, and in the log if the request is slow.
    void show_program(std::string_view text) { listing_->set_program(text); }
    std::optional<std::string> shown_program() const {
        return listing_ ? listing_->program() : std::nullopt;
    }

    /// Null unless the request has one. `DatabaseHandle` makes the receipt.
    const IdempotencyKey* idempotency_key() const { return key_ ? &*key_ : nullptr; }
    /// Lets the next copy of the request in, as sending the reply does.
    void release_idempotency_key() { key_.reset(); }
    /// The first of the route's statuses of success.
    int usual_status() const { return match_->route->statuses.front(); }

    /// Check what can be checked before these three, which tell the client to send the body.
    bool has_body() { return !body_.is_empty(); }
    /// With its `Content-Encoding` undone.
    ByteSource& body() { return body_.decoded(); }
    /// The rest of `source`, the body or a part of it, counted against the memory budget. Throws
    /// `too_large` once all that was read in this way passes `--max-program-size`.
    std::string read_text(ByteSource& source);

    /// Counts `bytes` more against the memory budget until the request ends. It may wait for it,
    /// and throws `too_large`, naming `purpose`.
    void hold_memory(std::size_t bytes, std::string_view purpose);

    /// Waits for such a commit, holding no thread and no place in a queue, until `seconds` after
    /// the request arrived. The request is then handled again from its start, so this call returns
    /// only if that time is up already or the server is stopping. Call it before the body is read.
    void park_until(storage::AwaitedCommit awaited, double seconds);

    /// Says that the request's writes may be on disk, so that it cannot be cancelled, and no later
    /// failure is reported as an error, which would tell the client that nothing changed.
    void note_commit();
    /// For work that starts again from the beginning.
    void restart_clock() { turn_.restart_clock(); }
    /// Restarts the time limit whenever some of the reply is sent, for work that is only a copy.
    void allow_long_download() { sending_renews_time_ = true; }
    /// For work whose length follows from the size of the database, and not from the request.
    void lift_time_limit() { turn_.lift_time_limit(); }
    /// Waits for room among the large transfers if `bytes` makes this one; call it before encoding.
    void expect_reply_of(std::uint64_t bytes);

    void set_header(std::string_view name, std::string value);
    /// Names, in `Vary`, a request header that the reply depends on.
    void vary_by(std::string_view header);
    /// For a request that succeeds, but probably does not do what was meant.
    void warn(std::string_view message);
    const std::vector<std::string>& warnings() const { return warnings_; }
    void reply(const Reply& whole);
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
    std::uint64_t bytes_in() const { return body_.bytes_received(); }
    std::uint64_t bytes_out() const { return bytes_out_; }

private:
    void handle();
    /// Answers from the receipt of the request's key, and returns false if there is none.
    bool replay();
    void await_commit(std::uint64_t commit);
    void settle_head(int status, std::string_view media_type);
    void send(const Chunks& chunks);

    Shared* shared_;
    http::Exchange* exchange_;
    const RouteMatch* match_ = nullptr;
    UrlArguments arguments_;
    Caller caller_;

    /// It outlasts this object if the request is parked.
    std::shared_ptr<RunningRequests::Entry> listing_;
    std::string id_;
    std::optional<IdempotencyKey> key_;

    Turn turn_;
    RequestBody body_;
    bool sending_renews_time_ = false;

    std::size_t text_bytes_ = 0;
    std::size_t held_bytes_ = 0;
    Reservation held_memory_;

    http::ResponseHead head_;
    std::vector<std::string> warnings_;
    bool head_was_sent_ = false;
    bool has_committed_ = false;
    std::uint64_t bytes_out_ = 0;
};

}  // namespace eindb::server
