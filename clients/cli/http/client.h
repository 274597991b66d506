#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/http/formats.h"

namespace eindb::cli {

class InputFile;
struct Attempt;

struct Endpoint {
    std::string url = "http://127.0.0.1:8702";
    std::string token;
    /// A file of certificates to trust in place of the system's.
    std::string ca_file;
    int retries = 10;
    FileFormats formats;
};

/// Query parameters, not yet encoded.
using QueryString = std::map<std::string, std::string>;

/// One part of a multipart body.
struct FormField {
    std::string name;
    /// The text itself, or the path of a file.
    std::string value;
    bool is_file = false;
};

struct HttpRequest {
    std::string method = "GET";
    /// Already encoded.
    std::string path;
    QueryString parameters{};
    /// The body is this file, if there is one; or else the form, if it has fields; or else the
    /// text.
    InputFile* file = nullptr;
    std::string text{};
    std::vector<FormField> form{};
    /// What it ends would expire anyway, so it is not worth a second attempt.
    bool only_tidies_up = false;

    bool may_write() const { return method != "GET"; }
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
    /// other answer, and `Failure` if none comes or it is cut short. The answer's warnings go
    /// to standard error. After a lost connection or a 503 it tries again, where that cannot make a
    /// write twice. Ctrl-C cancels the request on the server.
    void stream(const HttpRequest& request, const Sink& sink, Progress progress);

    /// The whole body of a small answer.
    std::string fetch(const HttpRequest& request);

private:
    class Delivery;

    /// As `stream`, but it throws `NoAnswer` if none comes or it is cut short.
    void send_once(const HttpRequest& request, const Sink& sink, Progress progress,
                   Attempt& attempt);

    Endpoint endpoint_;
    /// What the server's answers have said; empty until one comes, and after it has gone away.
    std::optional<bool> honours_keys_;
    std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace eindb::cli
