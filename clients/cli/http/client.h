#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "clients/cli/http/formats.h"

namespace eindb::cli {

class InputFile;

struct Endpoint {
    std::string url = "http://127.0.0.1:8702";
    std::string token;
    /// A file of certificates to trust in place of the system's.
    std::string ca_file;
    FileFormats formats;
};

/// Query parameters, not yet encoded.
using QueryString = std::map<std::string, std::string>;

struct HttpRequest {
    std::string method = "GET";
    /// Already encoded.
    std::string path;
    QueryString parameters{};
    /// The body is this file, if there is one, and otherwise the text.
    InputFile* file = nullptr;
    std::string text{};
};

std::string percent_encode(std::string_view text);

/// One keep-alive connection to a server.
class HttpClient {
public:
    using Sink = std::function<void(std::string_view)>;
    enum class Progress : std::uint8_t { hidden, shown };

    explicit HttpClient(Endpoint endpoint);

    const Endpoint& endpoint() const { return endpoint_; }
    const FileFormats& formats() const { return endpoint_.formats; }

    /// Hands the body of a successful answer to `sink` as it arrives. Throws `Refusal` for any
    /// other answer, and `Failure` if none comes or it is cut short. It never sends a write twice.
    /// The answer's warnings go to standard error.
    void stream(const HttpRequest& request, const Sink& sink, Progress progress);

    /// The whole body of a small answer.
    std::string fetch(const HttpRequest& request);

private:
    Endpoint endpoint_;
    std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace eindb::cli
