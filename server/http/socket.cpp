#include "server/http/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <system_error>

#include "server/http/exchange.h"

namespace eindb::http {
namespace {

std::string tls_failure() {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
    const char* reason = ERR_reason_error_string(code);
    return reason != nullptr ? reason : "the connection broke";
}

void throw_unless_retryable() {
    if (errno != EAGAIN && errno != EINTR) {
        throw Disconnected(std::generic_category().message(errno));
    }
}

/// Drops `count` bytes from the front of `pieces`, and the pieces that this empties.
void skip_written(std::span<iovec>& pieces, std::size_t count) {
    while (!pieces.empty() && count >= pieces.front().iov_len) {
        count -= pieces.front().iov_len;
        pieces = pieces.subspan(1);
    }
    if (pieces.empty()) return;
    pieces.front().iov_base = static_cast<char*>(pieces.front().iov_base) + count;
    pieces.front().iov_len -= count;
}

}  // namespace

TlsContext load_tls_context(const std::string& certificate_file, const std::string& key_file) {
    TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    ensure(context != nullptr, "OpenSSL can make a context");
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    // HTTP frames its own messages, so a missing close_notify hides no truncation.
    SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);

    if (SSL_CTX_use_certificate_chain_file(context.get(), certificate_file.c_str()) != 1) {
        fail(ErrorCode::bad_request, "cannot use {} as a PEM certificate: {}", certificate_file,
             tls_failure());
    }
    if (SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context.get()) != 1) {
        fail(ErrorCode::bad_request, "cannot use {} as the certificate's key: {}", key_file,
             tls_failure());
    }
    return context;
}

void reset_connection(int descriptor) {
    // Linux drops the peer when asked to connect to no address. Where that fails, ending the input
    // still wakes a reader, and unlike ending the output does not tell the peer that all is well.
    const sockaddr nowhere{.sa_family = AF_UNSPEC, .sa_data = {}};
    if (::connect(descriptor, &nowhere, sizeof nowhere) != 0) ::shutdown(descriptor, SHUT_RD);
}

Socket::Socket(int descriptor, const TlsContext& tls)
    : descriptor_(descriptor), tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free) {
    if (tls && (!tls_ || SSL_set_fd(tls_.get(), descriptor) != 1)) {
        ::close(descriptor);
        throw Disconnected(tls_failure());
    }
    if (tls_) SSL_set_accept_state(tls_.get());

    const int on = 1;
    ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::fcntl(descriptor, F_SETFL, O_NONBLOCK);
}

Socket::~Socket() { ::close(descriptor_); }

std::optional<std::size_t> Socket::read_some(std::span<char> into, Clock::duration patience) {
    if (tls_) return read_encrypted(into, patience);
    while (!drained_ || wait_for(POLLIN, patience)) {
        const ssize_t count = ::recv(descriptor_, into.data(), into.size(), 0);
        drained_ = count < std::ssize(into);
        if (count >= 0) return static_cast<std::size_t>(count);
        throw_unless_retryable();
    }
    return std::nullopt;
}

void Socket::write(std::initializer_list<std::string_view> pieces, Clock::duration patience) {
    if (tls_) {
        for (const std::string_view piece : pieces) write_encrypted(piece, patience);
        return;
    }
    ensure(pieces.size() <= max_pieces, "a write has few pieces");
    std::array<iovec, max_pieces> vectors{};
    std::transform(pieces.begin(), pieces.end(), vectors.begin(), [](std::string_view piece) {
        return iovec{const_cast<char*>(piece.data()), piece.size()};
    });

    for (std::span left(vectors.data(), pieces.size()); !left.empty();) {
        msghdr message{};
        message.msg_iov = left.data();
        message.msg_iovlen = left.size();
        if (const ssize_t count = ::sendmsg(descriptor_, &message, MSG_NOSIGNAL); count >= 0) {
            skip_written(left, static_cast<std::size_t>(count));
            continue;
        }
        throw_unless_retryable();
        if (!wait_for(POLLOUT, patience)) throw Disconnected("the client stopped reading");
    }
}

void Socket::end_output() {
    if (tls_) SSL_shutdown(tls_.get());
    ::shutdown(descriptor_, SHUT_WR);
}

void Socket::reset_on_close(bool resets) const {
    const linger at_once{.l_onoff = resets ? 1 : 0, .l_linger = 0};
    ::setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool Socket::wait_for(short event, Clock::duration patience) const {
    const auto milliseconds =
        std::clamp<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(patience).count(), 0,
                                 std::numeric_limits<int>::max());
    pollfd watched{.fd = descriptor_, .events = event, .revents = 0};
    return ::poll(&watched, 1, static_cast<int>(milliseconds)) != 0;
}

short Socket::awaited_by_tls() const {
    switch (SSL_get_error(tls_.get(), 0)) {
        case SSL_ERROR_WANT_READ: return POLLIN;
        case SSL_ERROR_WANT_WRITE: return POLLOUT;
        case SSL_ERROR_ZERO_RETURN: return 0;
        default: throw Disconnected(tls_failure());
    }
}

std::optional<std::size_t> Socket::read_encrypted(std::span<char> into, Clock::duration patience) {
    while (true) {
        std::size_t count = 0;
        ERR_clear_error();
        if (SSL_read_ex(tls_.get(), into.data(), into.size(), &count) == 1) return count;
        const short event = awaited_by_tls();
        if (event == 0) return 0;
        if (!wait_for(event, patience)) return std::nullopt;
    }
}

void Socket::write_encrypted(std::string_view bytes, Clock::duration patience) {
    while (!bytes.empty()) {
        std::size_t count = 0;
        ERR_clear_error();
        if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1) {
            bytes.remove_prefix(count);
        } else if (const short event = awaited_by_tls(); event == 0 || !wait_for(event, patience)) {
            throw Disconnected("the client stopped reading");
        }
    }
}

}  // namespace eindb::http
