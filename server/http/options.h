#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace eindb::http {

struct TransportOptions {
    std::string host = "127.0.0.1";
    std::uint16_t port = 8702;
    /// PEM files; both or neither.
    std::string tls_certificate;
    std::string tls_key;

    std::size_t max_connections = 4096;
    std::size_t max_header_bytes = std::size_t{64} << 10U;
    /// How long a client may take over a header, or leave a body standing still.
    double idle_seconds = 60;
    /// How long the requests under way may go on after a signal to stop.
    double drain_seconds = 30;
};

}  // namespace eindb::http
