#include "server/archive/places/s3_place.h"

#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <sstream>
#include <utility>

#include "server/archive/places/s3_address.h"
#include "storage/base/clock.h"
#include "storage/base/coding.h"
#include "storage/base/crypto.h"

namespace eindb::server::archive {
namespace {

using Xml = boost::property_tree::ptree;

/// Empty if `text` is not XML.
Xml parse_xml(const std::string& text) {
    try {
        Xml tree;
        std::istringstream stream(text);
        boost::property_tree::read_xml(stream, tree);
        return tree;
    } catch (const boost::property_tree::xml_parser_error&) {
        return {};
    }
}

std::string error_code_of(const IncomingReply& reply) {
    return reply.is_success() ? "" : parse_xml(reply.body).get("Error.Code", "");
}

bool may_pass(const IncomingReply& reply) {
    // 409 is for two conditional writes at once.
    return reply.status >= 500 || reply.status == 408 || reply.status == 409 ||
           reply.status == 429 || error_code_of(reply) == "RequestTimeout";
}

class S3Place final : public Place {
public:
    S3Place(S3Address address, PlaceOptions options)
        : address_(std::move(address)), options_(std::move(options)) {}

    const std::string& location() const override { return address_.location; }

    bool create(const std::string& name, std::string_view bytes) override {
        const Action action{"write", name};
        const IncomingReply reply = send(action, {.method = "PUT",
                                                  .url = address_.prefix_url + name,
                                                  .headers = {"If-None-Match: *"},
                                                  .body = bytes});
        if (reply.status == 412) return false;
        require_success(action, reply);
        return true;
    }

    std::optional<std::string> read(const std::string& name, std::size_t limit) override {
        const Action action{"read", name};
        OutgoingRequest request{.url = address_.prefix_url + name};
        if (limit != whole) request.headers.push_back(fmt::format("Range: bytes=0-{}", limit - 1));
        IncomingReply reply = send(action, std::move(request));
        if (error_code_of(reply) == "NoSuchKey") return std::nullopt;
        // No range fits an empty object.
        if (reply.status == 416) return "";
        require_success(action, reply);
        if (reply.body.size() > limit) reply.body.resize(limit);
        return std::move(reply.body);
    }

    std::vector<ListedObject> list(const std::string& folder) override {
        const Action action{"list", folder};
        const std::string prefix = address_.prefix + folder + "/";
        std::vector<ListedObject> objects;
        for (std::string token;;) {
            // A signature needs the parameters in order, and libcurl 7 does not sort them.
            const std::string url = fmt::format(
                "{}?{}list-type=2&prefix={}", address_.bucket_url,
                token.empty() ? "" : fmt::format("continuation-token={}&", escape_url_part(token)),
                escape_url_part(prefix));
            const IncomingReply reply = send(action, {.url = url});
            require_success(action, reply);

            const Xml document = parse_xml(reply.body);
            const auto page = document.get_child_optional("ListBucketResult");
            if (!page) give_up(action, "the reply is not an S3 listing");
            for (const auto& [tag, item] : *page) {
                const std::string key = item.get("Key", "");
                if (tag != "Contents" || !key.starts_with(prefix)) continue;
                objects.push_back(
                    {key.substr(address_.prefix.size()), item.get("Size", std::uint64_t{0})});
            }
            if (page->get("IsTruncated", "") != "true") return objects;
            const std::string last =
                std::exchange(token, page->get("NextContinuationToken", std::string()));
            if (token.empty() || token == last) give_up(action, "the listing breaks off");
        }
    }

    void remove(const std::string& name) override {
        const Action action{"remove", name};
        const IncomingReply reply =
            send(action, {.method = "DELETE", .url = address_.prefix_url + name});
        if (error_code_of(reply) != "NoSuchKey") require_success(action, reply);
    }

private:
    /// For messages.
    struct Action {
        std::string_view verb;
        std::string_view name;
    };

    IncomingReply send(const Action& action, OutgoingRequest request) {
        request.signature = address_.signature;
        // S3 requires this header, and libcurl 7 does not add it.
        request.headers.push_back("x-amz-content-sha256: " +
                                  storage::to_hex(storage::sha256(request.body)));
        if (!address_.session_token.empty()) {
            request.headers.push_back("x-amz-security-token: " + address_.session_token);
        }
        std::chrono::milliseconds delay(100);
        for (int attempt = 1;; ++attempt, delay *= 2) {
            const bool is_last = attempt >= options_.attempts || options_.stop.stop_requested();
            try {
                IncomingReply reply = send_once(request);
                if (is_last || !may_pass(reply)) return reply;
            } catch (const Error& error) {
                if (is_last) give_up(action, error.what());
            }
            storage::pause_for(delay, options_.stop);
        }
    }

    IncomingReply send_once(const OutgoingRequest& request) {
        HttpClient client = take_client();
        IncomingReply reply = client.send(request);
        const std::lock_guard lock(mutex_);
        idle_clients_.push_back(std::move(client));
        return reply;
    }

    HttpClient take_client() {
        const std::lock_guard lock(mutex_);
        if (idle_clients_.empty()) return HttpClient(options_.stop);
        HttpClient client = std::move(idle_clients_.back());
        idle_clients_.pop_back();
        return client;
    }

    void require_success(const Action& action, const IncomingReply& reply) const {
        if (reply.is_success()) return;
        const Xml document = parse_xml(reply.body);
        std::string cause = fmt::format("status {}", reply.status);
        for (const char* const field : {"Error.Code", "Error.Message"}) {
            if (const auto text = document.get(field, ""); !text.empty()) cause += ": " + text;
        }
        if (const auto region = reply.headers.find("x-amz-bucket-region");
            region != reply.headers.end()) {
            cause += fmt::format(" (the bucket's AWS_REGION is {})", region->second);
        }
        give_up(action, std::move(cause));
    }

    /// Some servers quote the request in their errors, and none may steer a terminal.
    [[noreturn]] void give_up(const Action& action, std::string cause) const {
        for (const std::string& secret :
             {address_.session_token, address_.signature.secret, address_.signature.key_id}) {
            boost::replace_all(cause, secret, "***");
        }
        std::ranges::replace_if(cause, [](unsigned char c) { return c < ' '; }, ' ');
        throw PlaceFailure(fmt::format("cannot {} {}/{}: {:.500}", action.verb, address_.location,
                                       action.name, cause));
    }

    const S3Address address_;
    const PlaceOptions options_;
    std::mutex mutex_;
    std::vector<HttpClient> idle_clients_;
};

}  // namespace

std::unique_ptr<Place> open_s3_place(std::string_view bucket_and_prefix,
                                     const PlaceOptions& options) {
    return std::make_unique<S3Place>(S3Address::from_environment(bucket_and_prefix), options);
}

}  // namespace eindb::server::archive
