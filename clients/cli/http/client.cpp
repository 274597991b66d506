#include "clients/cli/http/client.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <exception>
#include <utility>

#include "clients/cli/http/attempt.h"
#include "clients/cli/http/files.h"
#include "clients/cli/http/replies.h"
#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/progress.h"
#include "clients/cli/terminal/signals.h"
#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

constexpr long transfer_buffer_bytes = 512L << 10U;
constexpr std::size_t longest_error_body = std::size_t{1} << 20U;
/// Up to this length an answer is held until it is whole, so that it can be asked for again.
constexpr std::size_t short_answer_bytes = std::size_t{64} << 10U;

std::string request_url(const Endpoint& endpoint, const HttpRequest& request) {
    std::string url = endpoint.url.substr(0, endpoint.url.find_last_not_of('/') + 1) + request.path;
    char separator = '?';
    for (const auto& [name, value] : request.parameters) {
        url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, percent_encode(value));
    }
    return url;
}

/// Without what the file that it came from may have put around it.
std::string_view bare_token(std::string_view token) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (token.starts_with(byte_order_mark)) token.remove_prefix(byte_order_mark.size());
    token = trim(token);
    if (token.find_first_of("\r\n") != token.npos) throw Failure("the token holds a line break");
    return token;
}

std::string percent_decode(std::string_view text) {
    if (text.empty()) return {};
    int length = 0;
    const std::unique_ptr<char, decltype(&curl_free)> decoded(
        curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &length),
        curl_free);
    return decoded ? std::string(decoded.get(), length) : std::string(text);
}

/// One request and its answer. libcurl calls back into it; what a callback throws is kept until
/// libcurl has returned.
class Transfer {
public:
    Transfer(CURL* handle, const Endpoint& endpoint, const HttpRequest& request,
             const HttpClient::Sink& sink, HttpClient::Progress progress, Attempt& attempt)
        : handle_(handle),
          endpoint_(endpoint),
          request_(request),
          sink_(sink),
          attempt_(attempt),
          shows_progress_(progress == HttpClient::Progress::shown) {}

    void run(std::optional<bool>& honours_keys) {
        curl_easy_reset(handle_);
        set_address();
        set_body();
        set_callbacks();
        const CURLcode code = curl_easy_perform(handle_);
        bar_.clear();
        record_outcome(honours_keys);
        if (code != CURLE_OK && is_interrupted()) throw Interrupted("interrupted");
        if (code == CURLE_OK || attempt_.has_delivered) show_warnings();
        if (thrown_) std::rethrow_exception(thrown_);
        if (header("Eindb-Replayed") == "status") {
            throw Failure(fmt::format(
                "the write was made (commit {}), but the connection broke, and the server does not "
                "keep a reply that is long or holds a secret",
                header("Eindb-Commit").value_or("pending")));
        }
        if (status() >= 300) throw parse_refusal(status(), error_body_);
        if (code != CURLE_OK || status() == 0) throw NoAnswer(describe(code));
        deliver_held();
    }

private:
    template <class Value>
    void set(CURLoption option, Value value) {
        curl_easy_setopt(handle_, option, value);
    }

    void add_header(const std::string& header) {
        headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
        set(CURLOPT_HTTPHEADER, headers_.get());
    }

    void set_address() {
        set(CURLOPT_URL, request_url(endpoint_, request_).c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        set(CURLOPT_PATH_AS_IS, 1L);
        // By this the server can tell that a proxy has decoded a slash in a name.
        if (request_.path.find("%2F") != std::string::npos)
            add_header("Eindb-Path: " + request_.path);
        set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
        set(CURLOPT_CONNECTTIMEOUT, 30L);
        set(CURLOPT_TCP_KEEPALIVE, 1L);
        // libcurl repeats a request when a connection that it reused dies without an answer.
        set(CURLOPT_FRESH_CONNECT, request_.may_write() ? 1L : 0L);
        if (attempt_.time_limit)
            set(CURLOPT_TIMEOUT, static_cast<long>(attempt_.time_limit->count()));
        for (const std::string& line : attempt_.headers) add_header(line);
        if (!endpoint_.ca_file.empty()) set(CURLOPT_CAINFO, endpoint_.ca_file.c_str());
        if (const std::string_view token = bare_token(endpoint_.token); !token.empty())
            add_header(fmt::format("Authorization: Bearer {}", token));
    }

    void set_body() {
        if (request_.file != nullptr) {
            set(CURLOPT_UPLOAD, 1L);
            set(CURLOPT_UPLOAD_BUFFERSIZE, transfer_buffer_bytes);
            if (const auto size = request_.file->size()) {
                set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(*size));
            }
        } else if (!request_.form.empty()) {
            set_form();
        } else if (request_.method == "POST" || !request_.text.empty()) {
            set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.text.size()));
            set(CURLOPT_POSTFIELDS, request_.text.data());
            add_header("Content-Type: text/plain; charset=utf-8");
        }
    }

    void set_form() {
        form_.reset(curl_mime_init(handle_));
        for (const FormField& field : request_.form) {
            curl_mimepart* part = curl_mime_addpart(form_.get());
            curl_mime_name(part, field.name.c_str());
            if (!field.is_file) {
                curl_mime_data(part, field.value.data(), field.value.size());
            } else if (curl_mime_filedata(part, field.value.c_str()) != CURLE_OK) {
                throw system_failure("read", field.value);
            }
        }
        set(CURLOPT_MIMEPOST, form_.get());
    }

    void set_callbacks() {
        set(CURLOPT_ERRORBUFFER, detail_.data());
        set(CURLOPT_BUFFERSIZE, transfer_buffer_bytes);
        set(CURLOPT_READFUNCTION, &Transfer::on_read);
        set(CURLOPT_READDATA, this);
        set(CURLOPT_HEADERFUNCTION, &Transfer::on_header);
        set(CURLOPT_HEADERDATA, this);
        set(CURLOPT_WRITEFUNCTION, &Transfer::on_write);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
        set(CURLOPT_XFERINFODATA, this);
        set(CURLOPT_NOPROGRESS, 0L);
    }

    template <class Step>
    std::size_t guard(std::size_t on_failure, Step step) {
        try {
            return step();
        } catch (...) {
            thrown_ = std::current_exception();
            return on_failure;
        }
    }

    static std::size_t on_read(char* data, std::size_t size, std::size_t count, void* self) {
        auto& transfer = *static_cast<Transfer*>(self);
        return transfer.guard(CURL_READFUNC_ABORT,
                              [&] { return transfer.request_.file->read({data, size * count}); });
    }

    /// libcurl would take a head that breaks off for a whole one, with an empty body.
    static std::size_t on_header(char* data, std::size_t size, std::size_t count, void* self) {
        auto& transfer = *static_cast<Transfer*>(self);
        const std::string_view line(data, size * count);
        long status = 0;
        curl_easy_getinfo(transfer.handle_, CURLINFO_RESPONSE_CODE, &status);
        if ((line == "\r\n" || line == "\n") && status >= 200) transfer.attempt_.status = status;
        return line.size();
    }

    static std::size_t on_write(char* data, std::size_t size, std::size_t count, void* self) {
        auto& transfer = *static_cast<Transfer*>(self);
        return transfer.guard(0, [&] { return transfer.receive({data, size * count}); });
    }

    static int on_progress(void* self, curl_off_t to_receive, curl_off_t received,
                           curl_off_t to_send, curl_off_t sent) {
        auto& transfer = *static_cast<Transfer*>(self);
        if (transfer.request_.file != nullptr) {
            transfer.bar_.update(sent, to_send);
        } else if (transfer.status() == 0) {
            if (transfer.attempt_.show_work && transfer.bar_.is_due())
                transfer.attempt_.show_work(transfer.bar_);
        } else if (transfer.shows_progress_) {
            transfer.bar_.update(received, to_receive);
        }
        return transfer.is_interrupted() ? 1 : 0;
    }

    std::size_t receive(std::string_view bytes) {
        if (status() >= 300) {
            if (error_body_.size() < longest_error_body) error_body_ += bytes;
        } else if (attempt_.has_delivered) {
            sink_(bytes);
        } else {
            held_ += bytes;
            if (held_.size() <= short_answer_bytes) return bytes.size();
            bar_.clear();
            deliver_held();
        }
        return bytes.size();
    }

    void deliver_held() {
        attempt_.has_delivered = true;
        if (!held_.empty()) sink_(std::exchange(held_, {}));
    }

    /// A proxy may join the header's lines with commas, so a comma in a warning is percent-encoded.
    void show_warnings() const {
        curl_header* header = nullptr;
        for (std::size_t i = 0;
             curl_easy_header(handle_, "Eindb-Warning", i, CURLH_HEADER, -1, &header) == CURLHE_OK;
             ++i) {
            for (const std::string_view item : split(header->value, ','))
                warn(percent_decode(trim(item)));
        }
    }

    long status() const { return attempt_.status; }

    std::optional<std::string> header(const char* name) const {
        curl_header* found = nullptr;
        if (curl_easy_header(handle_, name, 0, CURLH_HEADER, -1, &found) != CURLHE_OK) return {};
        return found->value;
    }

    bool is_interrupted() const { return SignalTrap::sprung() && !attempt_.time_limit; }

    void record_outcome(std::optional<bool>& honours_keys) {
        long header_bytes = 0;
        curl_easy_getinfo(handle_, CURLINFO_REQUEST_SIZE, &header_bytes);
        attempt_.was_sent = header_bytes > 0;
        attempt_.is_replayed = header("Eindb-Replayed").has_value();
        // A failure without the header may be a proxy's, so it says nothing about the server.
        if (header("Eindb-Idempotency") == "1") {
            honours_keys = true;
        } else if (status() != 0 && status() < 300) {
            honours_keys = false;
        }
    }

    std::string describe(CURLcode code) const {
        const char* detail = detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code);
        if (code == CURLE_OK) detail = "the head of the answer is cut short";
        if (code == CURLE_COULDNT_CONNECT) {
            return fmt::format(
                "connection refused: no server answers at {}\n"
                "Start one with `eindb serve`, or name another with --url or EINDB_URL.",
                endpoint_.url);
        }
        if (status() >= 200) {
            return fmt::format("the answer was cut short ({}); the server's log says why", detail);
        }
        return fmt::format("no answer from {}: {}", endpoint_.url, detail);
    }

    CURL* handle_;
    const Endpoint& endpoint_;
    const HttpRequest& request_;
    const HttpClient::Sink& sink_;
    Attempt& attempt_;
    bool shows_progress_;
    ProgressBar bar_;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                         curl_slist_free_all};
    std::unique_ptr<curl_mime, decltype(&curl_mime_free)> form_{nullptr, curl_mime_free};
    std::array<char, CURL_ERROR_SIZE> detail_{};
    std::string held_;
    std::string error_body_;
    std::exception_ptr thrown_;
};

}  // namespace

std::string percent_encode(std::string_view text) {
    if (text.empty()) return {};
    const std::unique_ptr<char, decltype(&curl_free)> encoded(
        curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
    if (!encoded) throw Failure("an argument is too long for a URL");
    return encoded.get();
}

HttpClient::HttpClient(Endpoint endpoint)
    : endpoint_(std::move(endpoint)), handle_(curl_easy_init(), curl_easy_cleanup) {
    if (!handle_) throw Failure("cannot start libcurl");
}

void HttpClient::send_once(const HttpRequest& request, const Sink& sink, Progress progress,
                           Attempt& attempt) {
    Transfer(handle_.get(), endpoint_, request, sink, progress, attempt).run(honours_keys_);
}

std::string HttpClient::fetch(const HttpRequest& request) {
    std::string body;
    stream(request, [&](std::string_view bytes) { body += bytes; }, Progress::hidden);
    return body;
}

}  // namespace eindb::cli
