#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "server/http/exchange.h"
#include "server/http/options.h"

namespace eindb::http {

/// Accepts connections and watches them, from one thread that never blocks. An idle connection
/// or a parked request costs no thread; a busy one is served on a thread of its own.
class Listener {
public:
    /// Binds the port, and takes over SIGINT and SIGTERM. Throws `bad_request` if it cannot.
    static std::unique_ptr<Listener> open(const TransportOptions& options);
    virtual ~Listener() = default;

    /// "http://127.0.0.1:8702", with the port that was really bound.
    virtual std::string url() const = 0;
    /// Whether only this machine can connect.
    virtual bool is_loopback() const = 0;
    /// Both are callable from any thread.
    virtual std::size_t connection_count() const = 0;
    virtual std::size_t parked_count() const = 0;

    /// Serves until SIGINT or SIGTERM, and then until the requests under way have ended. They are
    /// cancelled after `drain_seconds`, or at a second signal.
    virtual void run(Application& application) = 0;
};

}  // namespace eindb::http
