#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/memory/reservation.h"
#include "protocol/formats/base/bytes.h"
#include "server/http/exchange.h"
#include "server/request/turn.h"

namespace eindb::server {

/// The body of a request, as it arrives. Its start is read outside any queue, so that a client that
/// trickles a short body keeps nobody waiting; a longer one then moves the request among the
/// uploads. Each piece that arrives restarts the time limit.
class RequestBody final : private ByteSource {
public:
    RequestBody(Shared& shared, http::Exchange& exchange, Turn& turn)
        : shared_(&shared), exchange_(&exchange), turn_(&turn) {}

    /// Throws `bad_request` for a `Content-Range` or a `Content-Encoding` that cannot be honoured.
    void check_headers();

    /// Reads a short body that is on its way, which saves queueing a second time after it.
    void read_if_short();

    /// Both tell the client to send the body.
    bool is_empty();
    ByteSource& decoded();

    /// Reads and drops what is left, outside any queue.
    void skip();

    /// The size of what `decoded` gives, where it is known in advance.
    std::optional<std::uint64_t> declared_size() const;
    std::uint64_t bytes_received() const { return received_; }

private:
    std::string_view next() override;
    void open();
    void read_start();
    std::size_t receive(std::span<std::byte> into);

    Shared* shared_;
    http::Exchange* exchange_;
    Turn* turn_;

    std::optional<std::string> start_;
    bool start_was_given_ = false;
    bool has_ended_ = false;
    Buffer buffer_;
    std::uint64_t received_ = 0;

    bool is_gzipped_ = false;
    std::unique_ptr<ByteSource> inflated_;
};

}  // namespace eindb::server
