#pragma once

// What the transport and the application know of each other.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/job.h"

namespace eindb::http {

/// The client hung up or stalled, so there is nobody left to answer.
class Disconnected : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Thrown by `Exchange::park` and caught by the transport. It is no `std::exception`, so that the
/// handlers of errors in between let it pass.
struct Parked {
    /// Ends the wait. Callable from any thread at any time, and never blocks.
    using Wake = std::function<void()>;
    /// Arranges for `wake` to be called, without blocking. Its result is kept during the wait.
    using Subscribe = std::function<std::shared_ptr<void>(Wake wake)>;

    std::chrono::steady_clock::time_point deadline;
    Subscribe subscribe;
    /// Whatever the application wants back from `Exchange::take_kept`.
    std::shared_ptr<void> kept;
};

struct ResponseHead {
    int status = 200;
    /// The transport adds `Date`, `Connection` and the headers that frame the body.
    std::vector<std::pair<std::string_view, std::string>> headers;
};

/// One request and its response. Calls block while the client is slow, and throw `Disconnected`
/// once it is gone. The answer to a HEAD request loses its body here.
class Exchange {
public:
    virtual std::string_view method() const = 0;
    virtual std::string_view target() const = 0;
    /// By name, in any case. Repeated lines come as one list.
    virtual std::optional<std::string_view> header(std::string_view name) const = 0;
    /// The client's address.
    virtual std::string_view peer() const = 0;

    /// Current on the calling thread, and cancelled when the client hangs up.
    virtual Job& job() = 0;

    /// The size of the request's body; empty if it comes in chunks.
    virtual std::optional<std::uint64_t> body_size() const = 0;
    /// Some more of the body, or 0 bytes at its end. The first call answers `Expect`.
    virtual std::size_t read(std::span<std::byte> into) = 0;

    /// Gives up the thread, by throwing `Parked`. The same request is handled again from its start
    /// once it is woken, `seconds` have passed since it arrived, its client hangs up, or the server
    /// stops. If the time is up or the server is stopping already, it returns instead. None of the
    /// body may have been read, and no response begun.
    virtual void park(double seconds, Parked::Subscribe subscribe, std::shared_ptr<void> kept) = 0;
    /// Null unless the request has been parked.
    virtual std::shared_ptr<void> take_kept() = 0;

    /// Sends a whole response.
    virtual void respond(const ResponseHead& head, std::string_view body) = 0;

    /// Sends a response in pieces. One that is begun and not finished aborts the connection.
    virtual void begin(const ResponseHead& head, std::optional<std::uint64_t> body_size) = 0;
    virtual void write(std::string_view bytes) = 0;
    virtual void finish() = 0;

protected:
    ~Exchange() = default;
};

/// Answers requests. Each call has a thread to itself, and may block.
class Application {
public:
    virtual void handle(Exchange& exchange) = 0;
    /// Answers with `error` a request that the transport cannot accept. Its parts may be empty.
    virtual void refuse(Exchange& exchange, const Error& error) = 0;

protected:
    ~Application() = default;
};

}  // namespace eindb::http
