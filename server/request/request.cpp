#include "server/request/request.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "server/base/spool.h"
#include "server/base/url.h"

namespace eindb::server {
namespace {

/// Up to this size, a reply's values stay out of the queue of downloads.
constexpr std::size_t small_reply_bytes = std::size_t{256} << 10U;
/// Memory is claimed in whole steps of this size, so a small request claims none.
constexpr std::size_t memory_step_bytes = std::size_t{64} << 10U;
/// Smaller chunks are joined before they are written.
constexpr std::size_t worthwhile_write_bytes = std::size_t{64} << 10U;

std::size_t size_of(const Chunks& chunks) {
    std::size_t bytes = 0;
    for (const Chunk& chunk : chunks) bytes += chunk.bytes.size();
    return bytes;
}

std::string joined(const Chunks& chunks) {
    std::string text;
    for (const Chunk& chunk : chunks) text += chunk.bytes;
    return text;
}

class ArrivingText final : public ByteStream {
public:
    ArrivingText(ByteSource& source, std::function<void(std::size_t bytes)> count)
        : source_(source), count_(std::move(count)) {}

    /// A chunk is valid only until the next call, which is enough for `spool`.
    Chunks next() override {
        const std::string_view bytes = source_.next();
        count_(bytes.size());
        return bytes.empty() ? Chunks() : Chunks{{bytes, nullptr}};
    }

private:
    ByteSource& source_;
    std::function<void(std::size_t)> count_;
};

}  // namespace

Request::Request(Shared& shared, http::Exchange& exchange)
    : shared_(&shared),
      exchange_(&exchange),
      listing_(std::static_pointer_cast<RunningRequests::Entry>(exchange.take_kept())),
      id_(listing_ ? listing_->id() : request_id(exchange)),
      turn_(shared, exchange.job()),
      body_(shared, exchange, turn_) {
    set_header("X-Content-Type-Options", "nosniff");
    set_header("X-Request-Id", id_);
    set_header("Eindb-Idempotency", "1");
}

void Request::run(const RouteMatch& match, std::string_view query) {
    match_ = &match;
    arguments_ = UrlArguments(query, match.route->parameters);
    if (const auto seconds = arguments_.number(parameter::timeout))
        turn_.lower_time_limit(*seconds);
    body_.check_headers();
    if (listing_) {
        listing_->set_parked(nullptr);
        check_job();
    } else {
        listing_ = std::make_shared<RunningRequests::Entry>(
            shared_->running, *exchange_,
            RunningRequests::Entry::Identity{id_, std::string(owner()), author(), match.route->id});
    }
    if (const auto commit = arguments_.natural(parameter::min_commit)) await_commit(*commit);

    const auto key = header("Idempotency-Key");
    if (!key) return handle();
    key_.emplace(shared_->keys_in_use, owner(), *key, *exchange_);
    if (replay()) return;
    try {
        handle();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::commit_unknown) throw;
        // A first copy whose outcome was unknown may have come to light meanwhile.
        if (!key_ || has_committed_ || !replay()) throw;
    }
}

void Request::handle() {
    body_.read_if_short();
    if (match_->route->queue == QueueKind::read) turn_.enter(shared_->read);
    if (match_->route->queue == QueueKind::work) turn_.enter(shared_->work);
    turn_.restart_clock();
    match_->route->handle(*this);
}

bool Request::replay() {
    const std::optional<std::string> receipt = database().receipt(key_->digest());
    if (!receipt) return false;
    const KeptReply kept = key_->decode(*receipt);
    // The first copy may have given up waiting for followers.
    if (kept.reply.commit) database().followers().await(*kept.reply.commit);
    // Most clients read no reply until they have sent all of the body.
    if (!header("Expect")) body_.skip();
    warnings_.clear();
    set_header("Eindb-Replayed", kept.is_whole ? "reply" : "status");
    reply(kept.reply);
    return true;
}

std::string_view Request::owner() const {
    if (token() != nullptr) return rights().holder();
    return caller_.is_admin ? "--token" : "--read-token";
}

std::optional<std::string_view> Request::header(std::string_view name) const {
    return exchange_->header(name);
}

std::string Request::path_argument(std::size_t position) const {
    return percent_decode(match_->arguments.at(position));
}

std::string Request::read_text(ByteSource& source) {
    const std::size_t limit = std::min(config().max_program_bytes, Reservation::capacity() / 2);
    const auto check_size = [&](std::uint64_t bytes) {
        if (bytes <= limit) return;
        fail(ErrorCode::too_large,
             "the request's text passes {} bytes (--max-program-size, or a quarter of --memory); "
             "send large tensors as files",
             limit);
    };
    if (const auto size = body_.declared_size(); size && &source == &body()) check_size(*size);

    // A long text waits on disk until all of it has come, so that a slow sender holds no memory.
    ArrivingText arriving(source, [&](std::size_t bytes) { check_size(text_bytes_ += bytes); });
    const StreamPtr whole = spool(arriving);
    hold_memory(*whole->length(), "the request's text");
    std::string text;
    text.reserve(*whole->length());
    for (Chunks chunks = whole->next(); !chunks.empty(); chunks = whole->next()) {
        for (const Chunk& chunk : chunks) text += chunk.bytes;
    }
    return text;
}

void Request::hold_memory(std::size_t bytes, std::string_view purpose) {
    held_bytes_ += bytes;
    const std::size_t whole_steps = held_bytes_ / memory_step_bytes * memory_step_bytes;
    if (whole_steps > held_memory_.bytes()) held_memory_.resize(whole_steps, purpose);
}

void Request::park_until(storage::AwaitedCommit awaited, double seconds) {
    auto subscribe = [&database = database(), &listing = *listing_,
                      awaited = std::move(awaited)](http::Parked::Wake wake) {
        listing.set_parked(wake);
        return database.subscribe(awaited, std::move(wake));
    };
    exchange_->park(seconds, std::move(subscribe), listing_);
}

void Request::await_commit(std::uint64_t commit) {
    const storage::StreamPosition position = database().replication().position();
    const std::uint64_t last = position.commit;
    if (last >= commit) return set_header("Eindb-Term", fmt::format("{:x}", position.term));
    const double seconds = turn_.time_limit();
    park_until({.after = commit - 1}, seconds > 0 ? seconds : HUGE_VAL);
    fail(ErrorCode::timeout, "commit {} has not come in time; the server is at {}", commit, last);
}

void Request::note_commit() {
    has_committed_ = true;
    turn_.stop_clock();
    listing_->make_final();
}

void Request::expect_reply_of(std::uint64_t bytes) {
    if (bytes > small_reply_bytes && method() != "HEAD") turn_.enter(shared_->download);
}

void Request::set_header(std::string_view name, std::string value) {
    head_.headers.emplace_back(name, std::move(value));
}

void Request::vary_by(std::string_view header) {
    for (auto& [name, value] : head_.headers) {
        if (name != "Vary") continue;
        if (value.find(header) == std::string::npos) value.append(", ").append(header);
        return;
    }
    set_header("Vary", std::string(header));
}

void Request::warn(std::string_view message) { warnings_.emplace_back(message); }

void Request::reply(const Reply& whole) {
    if (whole.etag) set_header("ETag", *whole.etag);
    if (whole.commit) set_header("Eindb-Commit", std::to_string(*whole.commit));
    for (const std::string& warning : whole.warnings) warn(warning);
    if (whole.long_body) return stream(whole.media_type, *whole.long_body);
    reply(whole.status, whole.media_type, whole.body);
}

void Request::reply(int status, std::string_view media_type, std::string_view body) {
    settle_head(status, media_type);
    if (listing_ && body.size() <= worthwhile_write_bytes) listing_->withdraw();
    turn_.wait_for_client(2 * body.size(), [&] { exchange_->respond(head_, body); });
    if (method() != "HEAD") bytes_out_ = body.size();
}

void Request::reply_json(int status, std::string document) {
    reply(status, json_type, document += '\n');
}

void Request::reply_without_body(int status) { reply(status, {}, {}); }

void Request::stream(std::string_view media_type, ByteStream& content) {
    Chunks first;
    std::size_t first_bytes = 0;
    while (first_bytes <= held_back_bytes) {
        Chunks more = content.next();
        if (more.empty() && first.size() == 1) return reply(200, media_type, first.front().bytes);
        if (more.empty()) return reply(200, media_type, joined(first));
        first_bytes += size_of(more);
        std::move(more.begin(), more.end(), std::back_inserter(first));
    }

    settle_head(200, media_type);
    exchange_->begin(head_, content.length());
    for (Chunks chunks = std::move(first); !chunks.empty() && method() != "HEAD";) {
        // Elements are sent from where they were computed, but text is printed from a batch into
        // buffers that have room for the longest numbers.
        const std::size_t held = size_of(chunks) + (content.length() ? 0 : 2 * batch_bytes());
        turn_.wait_for_client(held, [&] { send(chunks); });
        if (sending_renews_time_) turn_.restart_clock();
        chunks.clear();
        chunks = content.next();
    }
    exchange_->finish();
}

/// From here on the client sets the pace, which it may do only in a queue for large transfers.
void Request::settle_head(int status, std::string_view media_type) {
    if (!media_type.empty()) set_header("Content-Type", std::string(media_type));
    for (const std::string& warning : warnings_)
        set_header("Eindb-Warning", percent_encode(warning));
    release_idempotency_key();
    head_.status = status;
    head_was_sent_ = true;
    if (!turn_.is_large_transfer()) turn_.leave();
}

void Request::send(const Chunks& chunks) {
    const auto write = [&](std::string_view bytes) {
        exchange_->write(bytes);
        bytes_out_ += bytes.size();
    };
    std::string small;
    for (const Chunk& chunk : chunks) {
        const bool is_small = chunk.bytes.size() < worthwhile_write_bytes;
        if (is_small) small += chunk.bytes;
        if (!is_small || small.size() >= worthwhile_write_bytes) write(std::exchange(small, {}));
        if (!is_small) write(chunk.bytes);
    }
    write(small);
}

void Request::reply_error(const ErrorReply& error) {
    if (head_was_sent_ || has_committed_) return;
    std::erase_if(head_.headers, [](const auto& header) {
        return header.first == "ETag" || header.first == "Content-Disposition";
    });
    warnings_.clear();
    if (error.status == 401) set_header("WWW-Authenticate", "Bearer");
    if (error.status == 503) set_header("Retry-After", "1");
    reply(error.status, json_type, error.body);
}

}  // namespace eindb::server
