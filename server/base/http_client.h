#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::server {

/// A request that the server itself makes: to its leader, or to S3.
struct OutgoingRequest {
    /// How libcurl signs a request for AWS.
    struct Signature {
        /// Such as "aws:amz:us-east-1:s3".
        std::string provider;
        std::string key_id;
        std::string secret;
    };

    std::string method = "GET";
    /// Already encoded; it is sent as it is.
    std::string url;
    /// Each is "Name: value".
    std::vector<std::string> headers{};
    /// Sent with PUT and POST, and borrowed until the reply has come.
    std::string_view body{};
    std::optional<Signature> signature{};
    /// How long connecting may take, and how long the transfer may then stand still.
    std::chrono::seconds patience{30};
};

struct IncomingReply {
    int status = 0;
    /// By lowercase name.
    std::map<std::string, std::string, std::less<>> headers;
    /// Unless a sink took it. That of a failure is cut off at 64 KiB.
    std::string body;

    bool is_success() const { return status >= 200 && status < 300; }
};

/// Percent-encodes all but letters, digits and `-._~`.
std::string escape_url_part(std::string_view text);

/// One keep-alive connection, for one thread at a time. It follows no redirect.
class HttpClient {
public:
    using Sink = std::function<void(std::string_view)>;

    /// A stop ends the request that is under way within a second, and fails all later ones.
    explicit HttpClient(std::stop_token stop = {});

    /// Returns a reply of any status. The body of a success goes to `sink` as it arrives, if there
    /// is one, and what that throws is passed on. Throws `busy` if no whole reply comes; the
    /// message holds no header and no secret.
    IncomingReply send(const OutgoingRequest& request, const Sink& sink = {});

private:
    std::stop_token stop_;
    std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace eindb::server
