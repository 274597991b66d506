// The one file that includes Beast, which is slow to compile.

#include "server/http/connection.h"

#include <boost/asio/buffer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <limits>

#include "server/base/text.h"
#include "server/http/headers.h"

namespace eindb::http {
namespace {

namespace beast = boost::beast;
using Parser = beast::http::request_parser<beast::http::buffer_body>;

/// How long a thread waits for a connection's next request before it hands the connection back.
constexpr std::chrono::milliseconds thread_linger{20};
/// How long the rest of a refused upload is read and dropped, so that its sender sees the answer.
constexpr std::chrono::seconds refusal_linger{10};

constexpr std::size_t header_read_bytes = std::size_t{4} << 10U;
constexpr std::size_t body_read_bytes = std::size_t{128} << 10U;

std::string_view standard_view(beast::string_view text) { return {text.data(), text.size()}; }

class BeastConnection final : public Connection, public Exchange {
public:
    BeastConnection(int descriptor, std::string peer, bool over_limit,
                    const ConnectionContext& context)
        : context_(context),
          patience_(to_duration(context.options.idle_seconds)),
          socket_(descriptor, context.tls),
          peer_(std::move(peer)),
          over_limit_(over_limit) {
        expect_request();
    }

    /// What a parked request keeps may refer to this exchange.
    ~BeastConnection() override { parked_.reset(); }

    bool serve() override {
        const Job::Scope scope(&job_);
        try {
            // Many parked requests may wake at once, so their threads do not linger.
            const std::chrono::milliseconds linger =
                parked_ ? std::chrono::milliseconds(0) : thread_linger;
            while (parked_ || await_request(linger)) {
                if (!answer()) return false;
                has_answered_ = true;
                expect_request();
            }
            if (input_.size() == 0) input_.shrink_to_fit();
            return Clock::now() < deadline_;
        } catch (const Parked& parked) {
            parked_ = parked;
            return true;
        } catch (const Disconnected&) {
            return false;
        }
    }

    const std::optional<Parked>& parked() const override { return parked_; }
    Clock::time_point deadline() const override { return deadline_; }
    bool has_answered() const override { return has_answered_; }
    void cancel() override { job_.cancel(); }

    std::string_view method() const override { return standard_view(request().method_string()); }
    std::string_view target() const override { return standard_view(request().target()); }
    std::string_view peer() const override { return peer_; }
    Job& job() override { return job_; }
    std::optional<std::uint64_t> body_size() const override { return body_size_; }

    std::optional<std::string_view> header(std::string_view name) const override {
        return headers_.find(name);
    }

    std::size_t read(std::span<std::byte> into) override {
        if (body_is_read() || into.empty()) return 0;
        if (std::exchange(awaits_continue_, false)) {
            socket_.write({"HTTP/1.1 100 Continue\r\n\r\n"}, patience_);
        }
        const std::span text(reinterpret_cast<char*>(into.data()), into.size());
        return body_size_ ? read_counted(text) : read_chunked(text);
    }

    void park(double seconds, Parked::Subscribe subscribe, std::shared_ptr<void> kept) override {
        constexpr double year = 365 * 86400;
        const Clock::time_point end = arrival_ + to_duration(std::min(seconds, year));
        if (Clock::now() >= end || context_.stopping) return;
        if (unread_ != body_size_.value_or(0))
            fail(ErrorCode::bad_request, "this request takes no body");
        job_.check();
        throw Parked{end, std::move(subscribe), std::move(kept)};
    }

    std::shared_ptr<void> take_kept() override {
        std::optional<Parked> parked = std::exchange(parked_, std::nullopt);
        return parked ? std::move(parked->kept) : nullptr;
    }

    void respond(const ResponseHead& head, std::string_view body) override {
        const std::string text = open_response(head, body.size());
        socket_.write({text, framing_ == Framing::no_body ? "" : body}, patience_);
        answered_ = true;
    }

    void begin(const ResponseHead& head, std::optional<std::uint64_t> body_size) override {
        const std::string text = open_response(head, body_size);
        // Closing is all that ends such a body, so even a kill must not look like closing.
        if (framing_ == Framing::until_close) socket_.reset_on_close(true);
        socket_.write({text}, patience_);
    }

    void write(std::string_view bytes) override {
        if (bytes.empty() || framing_ == Framing::no_body) return;
        if (framing_ == Framing::chunked) {
            socket_.write({fmt::format("{:x}\r\n", bytes.size()), bytes, "\r\n"}, patience_);
            return;
        }
        if (framing_ == Framing::counted) {
            ensure(bytes.size() <= unwritten_, "a reply is no longer than it declared");
            unwritten_ -= bytes.size();
        }
        socket_.write({bytes}, patience_);
    }

    void finish() override {
        ensure(framing_ != Framing::counted || unwritten_ == 0,
               "a reply is as long as it declared");
        if (framing_ == Framing::chunked) socket_.write({"0\r\n\r\n"}, patience_);
        if (framing_ == Framing::until_close) socket_.reset_on_close(false);
        answered_ = true;
    }

private:
    enum class Framing : std::uint8_t { no_body, counted, chunked, until_close };

    const Parser::value_type& request() const { return parser_->get(); }
    bool body_is_read() const { return body_size_ ? unread_ == 0 : parser_->is_done(); }

    std::string_view buffered() const {
        return {static_cast<const char*>(input_.data().data()), input_.size()};
    }

    void expect_request() {
        parser_.emplace();
        headers_ = {};
        parser_->header_limit(std::numeric_limits<std::uint32_t>::max());
        parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
        deadline_ = Clock::now() + (over_limit_ ? refusal_linger : patience_);
        searched_ = 0;
        body_size_ = unread_ = 0;
        keep_alive_ = awaits_continue_ = has_begun_ = answered_ = false;
    }

    /// Adds to the input; false if nothing came in time.
    bool receive(std::size_t most, Clock::duration patience) {
        const auto space = input_.prepare(most);
        const auto count = socket_.read_some({static_cast<char*>(space.data()), most}, patience);
        if (count == 0U) throw Disconnected("the client hung up");
        input_.commit(count.value_or(0));
        return count.has_value();
    }

    /// Reads until the input holds a whole header, or what can never become one. Returns false if
    /// the client pauses first.
    bool await_request(Clock::duration linger) {
        while (true) {
            while (buffered().starts_with("\r\n")) input_.consume(2);
            const std::string_view text = buffered();
            const std::size_t end = text.find("\r\n\r\n", searched_);
            header_bytes_ = end == std::string_view::npos ? text.size() : end + 4;
            const bool is_not_http =
                text.size() > 1 && std::isalpha(static_cast<unsigned char>(text.front())) == 0;
            const bool lacks_returns = text.find("\n\n", searched_) != std::string_view::npos;
            if (end != std::string_view::npos || is_not_http || lacks_returns) return true;
            if (header_bytes_ > context_.options.max_header_bytes) return true;

            searched_ = text.size() - std::min<std::size_t>(text.size(), 3);
            if (Clock::now() >= deadline_ || !receive(header_read_bytes, linger)) return false;
        }
    }

    void parse_header() {
        arrival_ = Clock::now();
        if (header_bytes_ > context_.options.max_header_bytes) {
            fail(ErrorCode::too_large, "the request's header passes {} bytes (--max-header-size)",
                 context_.options.max_header_bytes);
        }
        beast::error_code problem;
        try {
            input_.consume(
                parser_->put(boost::asio::buffer(input_.data(), header_bytes_), problem));
        } catch (const std::length_error&) {
            fail(ErrorCode::too_large, "one field of the request's header passes 64 KiB");
        }
        if (problem == beast::http::error::need_more && buffered().ends_with("\n\n")) {
            fail(ErrorCode::bad_request, "the lines of an HTTP header must end in CRLF");
        }
        if (problem) {
            fail(ErrorCode::bad_request,
                 "this is not a valid HTTP/1.1 request ({}); write a space in a URL as %20",
                 problem.message());
        }
        for (const auto& field : request()) {
            headers_.add(standard_view(field.name_string()), standard_view(field.value()));
        }
        headers_.finish(target(), request().version() < 11);
        if (over_limit_) {
            fail(ErrorCode::busy,
                 "the server has {} connections open (--max-connections, or ulimit -n)",
                 context_.options.max_connections);
        }

        unread_ = parser_->content_length().value_or(0);
        body_size_ = parser_->chunked() ? std::nullopt : std::optional(unread_);
        keep_alive_ = parser_->keep_alive();
        for (const std::string_view expected :
             server::header_items(header("Expect").value_or(""))) {
            awaits_continue_ |=
                request().version() >= 11 && server::equals_ignoring_case(expected, "100-continue");
        }
    }

    /// Returns whether the connection can take another request.
    bool answer() {
        std::optional<Error> refusal;
        try {
            if (!parked_) parse_header();
        } catch (const Error& error) {
            refusal = error;
        }
        if (refusal) {
            context_.application->refuse(*this, *refusal);
        } else {
            context_.application->handle(*this);
            parked_.reset();
        }

        if (!answered_) {
            if (has_begun_) socket_.reset_on_close(true);
            return false;
        }
        if (keep_alive_) return true;
        socket_.end_output();
        if (refusal || !body_is_read()) drain();
        return false;
    }

    /// Closing on unread input resets the connection, and the client would lose the response.
    void drain() {
        const Clock::time_point end = Clock::now() + refusal_linger;
        do {
            input_.clear();
        } while (Clock::now() < end && receive(body_read_bytes, end - Clock::now()));
    }

    /// Reads straight into the caller's memory, unless part of the body came with the header.
    std::size_t read_counted(std::span<char> into) {
        into = into.first(std::min<std::uint64_t>(into.size(), unread_));
        std::size_t count = buffered().copy(into.data(), into.size());
        input_.consume(count);
        if (count == 0) count = socket_.read_some(into, patience_).value_or(0);
        if (count == 0) throw Disconnected("the upload stopped short");
        unread_ -= count;
        return count;
    }

    std::size_t read_chunked(std::span<char> into) {
        auto& body = parser_->get().body();
        body.data = into.data();
        body.size = into.size();
        while (body.size == into.size() && !parser_->is_done()) {
            if (input_.size() > 0 && parse_chunk()) continue;
            if (input_.size() > body_read_bytes) {
                fail(ErrorCode::bad_request, "a chunk of the body has an endless header");
            }
            if (!receive(body_read_bytes, patience_)) throw Disconnected("the upload stalled");
        }
        return into.size() - body.size;
    }

    /// Returns false if the parser needs more input.
    bool parse_chunk() {
        beast::error_code problem;
        try {
            input_.consume(parser_->put(input_.data(), problem));
        } catch (const std::length_error&) {
            fail(ErrorCode::too_large, "one field of the request's trailer passes 64 KiB");
        }
        if (problem == beast::http::error::need_more) return false;
        if (problem && problem != beast::http::error::need_buffer) {
            fail(ErrorCode::bad_request, "the chunked body is malformed ({})", problem.message());
        }
        return true;
    }

    /// Settles how the response is framed and what follows it, and returns its header.
    std::string open_response(const ResponseHead& head, std::optional<std::uint64_t> size) {
        has_begun_ = true;
        if (unread_ <= input_.size()) input_.consume(std::exchange(unread_, 0));
        const bool is_modern = request().version() >= 11;
        keep_alive_ = keep_alive_ && body_is_read() && (size || is_modern) && !context_.stopping;

        const auto status = static_cast<beast::http::status>(head.status);
        std::string text = head_lines(head, standard_view(beast::http::obsolete_reason(status)));
        if (!keep_alive_) text += "Connection: close\r\n";
        if (keep_alive_ && !is_modern) text += "Connection: keep-alive\r\n";

        if (status == beast::http::status::no_content ||
            status == beast::http::status::not_modified) {
            framing_ = Framing::no_body;
        } else if (size) {
            framing_ = Framing::counted;
            unwritten_ = *size;
            fmt::format_to(std::back_inserter(text), "Content-Length: {}\r\n", *size);
        } else {
            framing_ = is_modern ? Framing::chunked : Framing::until_close;
            if (is_modern) text += "Transfer-Encoding: chunked\r\n";
        }
        if (method() == "HEAD") framing_ = Framing::no_body;
        return text += "\r\n";
    }

    const ConnectionContext& context_;
    const Clock::duration patience_;
    Socket socket_;
    const std::string peer_;
    const bool over_limit_;
    bool has_answered_ = false;
    Job job_;
    beast::flat_buffer input_;

    // The request being read or served.
    std::optional<Parser> parser_;
    Headers headers_;
    Clock::time_point deadline_;
    Clock::time_point arrival_;
    std::optional<Parked> parked_;
    std::size_t searched_ = 0;
    std::size_t header_bytes_ = 0;
    std::optional<std::uint64_t> body_size_;
    std::uint64_t unread_ = 0;
    bool awaits_continue_ = false;

    // Its response.
    Framing framing_ = Framing::no_body;
    std::uint64_t unwritten_ = 0;
    bool keep_alive_ = false;
    bool has_begun_ = false;
    bool answered_ = false;
};

}  // namespace

std::unique_ptr<Connection> Connection::open(int descriptor, std::string peer, bool over_limit,
                                             const ConnectionContext& context) {
    return std::make_unique<BeastConnection>(descriptor, std::move(peer), over_limit, context);
}

}  // namespace eindb::http
