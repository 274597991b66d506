#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "server/http/exchange.h"
#include "server/http/options.h"
#include "server/http/socket.h"

namespace eindb::http {

/// What the connections of one listener share.
struct ConnectionContext {
    TransportOptions options;
    TlsContext tls;
    Application* application = nullptr;
    /// Once set, each connection closes after the request that it is serving.
    std::atomic<bool> stopping = false;
};

/// Speaks HTTP/1.1 on one socket.
class Connection {
public:
    /// Owns `descriptor`. A connection that is `over_limit` only tells its client so.
    static std::unique_ptr<Connection> open(int descriptor, std::string peer, bool over_limit,
                                            const ConnectionContext& context);
    virtual ~Connection() = default;

    /// Serves requests on the calling thread while they follow each other closely. Returns true to
    /// be called again, and false when the connection is over.
    virtual bool serve() = 0;
    /// What the request in hand waits for, if `serve` left it parked. Otherwise, call that again
    /// when the socket is readable.
    virtual const std::optional<Parked>& parked() const = 0;

    /// When to give up waiting for the next request, and whether there has been one before. Neither
    /// is to be called during `serve`.
    virtual Clock::time_point deadline() const = 0;
    virtual bool has_answered() const = 0;

    /// Cancels the work of this connection for good. Callable from any thread.
    virtual void cancel() = 0;
};

}  // namespace eindb::http
