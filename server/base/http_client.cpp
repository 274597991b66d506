#include "server/base/http_client.h"

#include <curl/curl.h>

#include <array>
#include <cctype>
#include <cstdlib>
#include <exception>
#include <utility>

#include "core/base/error.h"

namespace eindb::server {
namespace {

constexpr long outgoing_buffer_bytes = 512L << 10U;
constexpr std::size_t longest_failure_body = std::size_t{64} << 10U;

/// One request and its reply. What a callback throws is kept until libcurl has returned.
class OutgoingTransfer {
public:
    OutgoingTransfer(CURL* handle, const HttpClient::Sink& sink, const std::stop_token& stop)
        : handle_(handle), sink_(sink), stop_(stop) {}

    IncomingReply run(const OutgoingRequest& request) {
        curl_easy_reset(handle_);
        set_connection(request.patience);
        set_request(request);
        const CURLcode code = curl_easy_perform(handle_);
        if (thrown_) std::rethrow_exception(thrown_);
        if (code != CURLE_OK)
            fail(ErrorCode::busy, "{}",
                 detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code));

        read_status();
        for (curl_header* header = nullptr;
             (header = curl_easy_nextheader(handle_, CURLH_HEADER, -1, header)) != nullptr;) {
            std::string name = header->name;
            for (char& letter : name)
                letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
            reply_.headers[name] = header->value;
        }
        return std::move(reply_);
    }

private:
    template <class Value>
    void set(CURLoption option, Value value) {
        curl_easy_setopt(handle_, option, value);
    }

    void add_header(const std::string& header) {
        if (header.find_first_of("\r\n") != std::string::npos)
            fail(ErrorCode::bad_request, "a token or a key holds a line break");
        headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
        set(CURLOPT_HTTPHEADER, headers_.get());
    }

    void set_connection(std::chrono::seconds patience) {
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        if (const char* file = std::getenv("EINDB_CA_FILE"); file != nullptr && *file != '\0') {
            set(CURLOPT_CAINFO, file);
        }
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(patience.count()));
        set(CURLOPT_LOW_SPEED_LIMIT, 1L);
        set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(patience.count()));
        set(CURLOPT_BUFFERSIZE, outgoing_buffer_bytes);
        set(CURLOPT_UPLOAD_BUFFERSIZE, outgoing_buffer_bytes);
        set(CURLOPT_ERRORBUFFER, detail_.data());
        set(CURLOPT_WRITEFUNCTION, &OutgoingTransfer::on_write);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_XFERINFOFUNCTION, &OutgoingTransfer::on_progress);
        set(CURLOPT_XFERINFODATA, this);
        set(CURLOPT_NOPROGRESS, 0L);
    }

    void set_request(const OutgoingRequest& request) {
        set(CURLOPT_URL, request.url.c_str());
        set(CURLOPT_PATH_AS_IS, 1L);
        set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
        set(CURLOPT_NOBODY, request.method == "HEAD" ? 1L : 0L);
        for (const std::string& header : request.headers) add_header(header);
        if (request.method == "PUT" || request.method == "POST") {
            set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
            set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
            add_header("Content-Type: application/octet-stream");
        }
        if (request.signature) {
            set(CURLOPT_AWS_SIGV4, request.signature->provider.c_str());
            set(CURLOPT_USERNAME, request.signature->key_id.c_str());
            set(CURLOPT_PASSWORD, request.signature->secret.c_str());
        }
    }

    void read_status() {
        long status = 0;
        curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &status);
        reply_.status = static_cast<int>(status);
    }

    void receive(std::string_view bytes) {
        read_status();
        if (reply_.is_success() && sink_) return sink_(bytes);
        if (reply_.is_success() || reply_.body.size() < longest_failure_body) reply_.body += bytes;
    }

    static std::size_t on_write(char* data, std::size_t size, std::size_t count, void* self) {
        auto& transfer = *static_cast<OutgoingTransfer*>(self);
        try {
            transfer.receive({data, size * count});
            return size * count;
        } catch (...) {
            transfer.thrown_ = std::current_exception();
            return 0;
        }
    }

    static int on_progress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        return static_cast<OutgoingTransfer*>(self)->stop_.stop_requested() ? 1 : 0;
    }

    CURL* handle_;
    const HttpClient::Sink& sink_;
    const std::stop_token& stop_;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                         curl_slist_free_all};
    std::array<char, CURL_ERROR_SIZE> detail_{};
    IncomingReply reply_;
    std::exception_ptr thrown_;
};

}  // namespace

std::string escape_url_part(std::string_view text) {
    const std::unique_ptr<char, decltype(&curl_free)> escaped(
        curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
        curl_free);
    if (!escaped) fail(ErrorCode::too_large, "a text is too long for a URL");
    return escaped.get();
}

HttpClient::HttpClient(std::stop_token stop)
    : stop_(std::move(stop)), handle_(curl_easy_init(), curl_easy_cleanup) {
    if (!handle_) fail(ErrorCode::internal, "cannot start libcurl");
}

IncomingReply HttpClient::send(const OutgoingRequest& request, const Sink& sink) {
    if (stop_.stop_requested()) fail(ErrorCode::busy, "the server is stopping");
    return OutgoingTransfer(handle_.get(), sink, stop_).run(request);
}

}  // namespace eindb::server
