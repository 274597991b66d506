#pragma once

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace eindb::http {

using Clock = std::chrono::steady_clock;

inline Clock::duration to_duration(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// From PEM files. Throws `bad_request`, naming the one that is at fault.
TlsContext load_tls_context(const std::string& certificate_file, const std::string& key_file);

/// Resets a connection from any thread, which wakes the one that uses it. The descriptor stays
/// open.
void reset_connection(int descriptor);

/// A connected socket, in the clear or under TLS, with blocking calls that give up in time. One
/// thread uses it at a time. A broken connection throws `Disconnected`.
class Socket {
public:
    /// Owns `descriptor`. `tls` may be null; the handshake happens within the first reads.
    Socket(int descriptor, const TlsContext& tls);
    ~Socket();
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;

    /// The number of bytes read, 0 at the end of the stream, or nothing after `patience`.
    std::optional<std::size_t> read_some(std::span<char> into, Clock::duration patience);

    /// Writes up to `max_pieces` pieces, as long as the peer takes something every `patience`.
    void write(std::initializer_list<std::string_view> pieces, Clock::duration patience);
    static constexpr std::size_t max_pieces = 4;

    /// Tells the peer that nothing more will be sent.
    void end_output();
    /// Whether closing looks like a failure to the peer, rather than like the end of the stream.
    void reset_on_close(bool resets) const;

private:
    bool wait_for(short event, Clock::duration patience) const;
    /// The event that OpenSSL waits for, after a call that made no progress; 0 at the end.
    short awaited_by_tls() const;
    std::optional<std::size_t> read_encrypted(std::span<char> into, Clock::duration patience);
    void write_encrypted(std::string_view bytes, Clock::duration patience);

    int descriptor_;
    std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
    /// Whether the last read emptied the socket, so that the next should wait before it tries.
    bool drained_ = false;
};

}  // namespace eindb::http
