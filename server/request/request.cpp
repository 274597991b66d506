#include "server/request/request.h"

#include <algorithm>
#include <iterator>

#include "protocol/formats/io/gzip.h"
#include "server/base/spool.h"
#include "server/base/text.h"
#include "server/base/url.h"
#include "server/http/socket.h"

namespace eindb::server {
namespace {

/// Up to these sizes, a body and a reply's values stay out of the bulk queue.
constexpr std::size_t small_body_bytes = std::size_t{64} << 10U;
constexpr std::size_t small_reply_bytes = std::size_t{256} << 10U;

constexpr std::size_t body_buffer_bytes = std::size_t{256} << 10U;
/// Smaller chunks are joined before they are written.
constexpr std::size_t worthwhile_write_bytes = std::size_t{64} << 10U;

std::string joined(const Chunks& chunks) {
    std::string text;
    for (const Chunk& chunk : chunks) text += chunk.bytes;
    return text;
}

}  // namespace

Request::Request(Shared& shared, http::Exchange& exchange)
    : shared_(&shared), exchange_(&exchange) {
    exchange.job().limit_to(0);
    set_header("X-Content-Type-Options", "nosniff");
}

void Request::run(const RouteMatch& match, std::string_view query, AccessLevel granted) {
    match_ = &match;
    access_ = granted;
    arguments_ = UrlArguments(query, match.route->parameters);
    check_content_headers();
    // A short body that is on its way is read now, which saves queueing a second time after it.
    const auto size = exchange_->body_size();
    if (size && *size <= small_body_bytes && !header("Expect")) read_body_start();
    if (match.route->queue == QueueKind::read) enter(shared_->read);
    if (match.route->queue == QueueKind::work) enter(shared_->work);
    restart_clock();
    match.route->handle(*this);
}

std::optional<std::string_view> Request::header(std::string_view name) const {
    return exchange_->header(name);
}

std::string Request::path_argument(std::size_t position) const {
    return percent_decode(match_->arguments.at(position));
}

/// Ignoring either header would store other values than the client means.
void Request::check_content_headers() {
    const auto size = exchange_->body_size();
    if (const auto range = header("Content-Range"); range && method() != "GET") {
        if (!size || *range != fmt::format("bytes 0-{}/{}", *size - 1, *size)) {
            fail(ErrorCode::bad_request,
                 "an upload cannot be resumed with Content-Range; send all of the file, or write "
                 "part of a tensor with PATCH and slice=");
        }
    }
    if (size == 0U) return;
    for (const std::string_view coding : header_items(header("Content-Encoding").value_or(""))) {
        if (equals_ignoring_case(coding, "identity")) continue;
        const bool is_gzip =
            equals_ignoring_case(coding, "gzip") || equals_ignoring_case(coding, "x-gzip");
        if (is_gzip && !std::exchange(body_is_gzipped_, true)) continue;
        set_header("Accept-Encoding", "gzip");
        fail(ErrorCode::bad_request, "the only Content-Encoding understood is gzip, not '{:.100}'",
             *header("Content-Encoding"));
    }
}

ByteSource& Request::body() {
    if (!body_is_gzipped_) return *this;
    if (!decoded_body_) decoded_body_ = gunzip(*this);
    return *decoded_body_;
}

bool Request::has_body() {
    open_body();
    return bytes_in_ > 0;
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
    std::string text;
    if (const auto size = exchange_->body_size(); size && &source == this) {
        check_size(*size);
        text.reserve(*size);
    }
    for (std::string_view more = source.next(); !more.empty(); more = source.next()) {
        text_bytes_ += more.size();
        check_size(text_bytes_);
        hold_memory(more.size(), "the request's text");
        text += more;
    }
    return text;
}

void Request::hold_memory(std::size_t bytes, std::string_view purpose) {
    held_bytes_ += bytes;
    if (held_bytes_ > Reservation::capacity()) {
        fail(ErrorCode::too_large, "{} needs more than {} MiB at once (half of --memory)", purpose,
             Reservation::capacity() >> 20U);
    }
    while ((held_memory_.size() + 1) * small_body_bytes < held_bytes_) {
        held_memory_.push_back(Reservation::require(small_body_bytes, purpose));
    }
}

/// A client that trickles a short body must not keep anyone else waiting.
void Request::open_body() {
    if (body_start_) return;
    ticket_.reset();
    read_body_start();
    enter(body_has_ended_ ? shared_->work : shared_->bulk);
}

void Request::read_body_start() {
    const std::uint64_t size = exchange_->body_size().value_or(small_body_bytes);
    std::string& start = body_start_.emplace(std::min<std::uint64_t>(size, small_body_bytes), '\0');
    body_has_ended_ = size == 0;
    while (!body_has_ended_ && bytes_in_ < start.size()) {
        receive(std::as_writable_bytes(std::span(start)).subspan(bytes_in_));
    }
    start.resize(bytes_in_);
}

std::string_view Request::next() {
    open_body();
    if (!std::exchange(body_start_was_given_, true)) return *body_start_;
    if (body_has_ended_) return {};
    if (!body_buffer_) body_buffer_ = allocate_buffer(body_buffer_bytes);
    const std::size_t count = receive({body_buffer_.get(), body_buffer_bytes});
    return {reinterpret_cast<const char*>(body_buffer_.get()), count};
}

std::size_t Request::receive(std::span<std::byte> into) {
    const std::size_t count = exchange_->read(into);
    bytes_in_ += count;
    body_has_ended_ = count == 0 || bytes_in_ == exchange_->body_size();
    restart_clock();
    return count;
}

void Request::note_commit() {
    has_committed_ = true;
    deadline_.reset();
    exchange_->job().limit_to(0);
}

void Request::expect_reply_of(std::uint64_t bytes) {
    if (bytes > small_reply_bytes && method() != "HEAD") enter(shared_->bulk);
}

void Request::enter(RequestQueue& queue) {
    if (ticket_.get() == &queue) return;
    ticket_.reset();
    const Time start = Time::clock::now();
    exchange_->job().limit_to(0);
    ticket_ = queue.enter(config().transport.idle_seconds);
    extend_clock(start);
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

void Request::warn(std::string_view message) {
    set_header("Eindb-Warning", percent_encode(message));
}

void Request::reply(int status, std::string_view media_type, std::string_view body) {
    settle_head(status, media_type);
    exchange_->respond(head_, body);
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
        for (const Chunk& chunk : more) first_bytes += chunk.bytes.size();
        std::move(more.begin(), more.end(), std::back_inserter(first));
    }

    settle_head(200, media_type);
    exchange_->begin(head_, content.length());
    for (Chunks chunks = std::move(first); !chunks.empty() && method() != "HEAD";) {
        send(chunks);
        chunks.clear();
        chunks = content.next();
    }
    exchange_->finish();
}

/// From here on the client sets the pace, which it may do only in the bulk queue.
void Request::settle_head(int status, std::string_view media_type) {
    if (!media_type.empty()) set_header("Content-Type", std::string(media_type));
    head_.status = status;
    head_was_sent_ = true;
    if (ticket_.get() != &shared_->bulk) ticket_.reset();
}

void Request::send(const Chunks& chunks) {
    std::string small;
    for (const Chunk& chunk : chunks) {
        const bool is_small = chunk.bytes.size() < worthwhile_write_bytes;
        if (is_small) small += chunk.bytes;
        if (!is_small || small.size() >= worthwhile_write_bytes) send(std::exchange(small, {}));
        if (!is_small) send(chunk.bytes);
    }
    send(small);
}

void Request::send(std::string_view bytes) {
    if (bytes.empty()) return;
    const Time start = Time::clock::now();
    exchange_->write(bytes);
    bytes_out_ += bytes.size();
    sending_renews_time_ ? restart_clock() : extend_clock(start);
}

void Request::reply_error(const ErrorReply& error) {
    if (head_was_sent_ || has_committed_) return;
    std::erase_if(head_.headers, [](const auto& header) {
        return header.first == "ETag" || header.first == "Content-Disposition" ||
               header.first == "Eindb-Warning";
    });
    if (error.status == 401) set_header("WWW-Authenticate", "Bearer");
    if (error.status == 503) set_header("Retry-After", "1");
    reply(error.status, json_type, error.body);
}

void Request::restart_clock() {
    const double seconds = config().timeout_seconds;
    if (seconds <= 0 || has_committed_) return;
    deadline_ = Time::clock::now() + http::to_duration(seconds);
    exchange_->job().limit_to(seconds);
}

void Request::extend_clock(Time waited_since) {
    if (!deadline_) return;
    const auto left = std::max(*deadline_ - waited_since, Time::duration{1000});
    deadline_ = Time::clock::now() + left;
    exchange_->job().limit_to(std::chrono::duration<double>(left).count());
}

}  // namespace eindb::server
