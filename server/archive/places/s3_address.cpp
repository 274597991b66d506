#include "server/archive/places/s3_address.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <vector>

#include "core/base/error.h"
#include "server/base/text.h"

namespace eindb::server::archive {
namespace {

/// Empty if it is not set.
std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    const std::string_view text = trim(value == nullptr ? "" : value);
    if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
        fail(ErrorCode::bad_request, "{} holds a blank or a line break", name);
    }
    return std::string(text);
}

std::string required_variable(const char* name) {
    std::string value = variable(name);
    if (value.empty()) {
        fail(ErrorCode::bad_request,
             "an archive in S3 needs {}; eindb takes credentials only from the environment", name);
    }
    return value;
}

bool is_plain_name(std::string_view name) {
    return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
    });
}

std::string read_region() {
    std::string region = variable("AWS_REGION");
    if (region.empty()) return "us-east-1";
    if (!is_plain_name(region)) {
        fail(ErrorCode::bad_request, "AWS_REGION is not a region such as eu-west-1");
    }
    return region;
}

/// Without a slash at its end.
std::string url_of_bucket(std::string_view bucket, std::string_view region) {
    std::string endpoint = variable("AWS_ENDPOINT_URL");
    if (endpoint.empty()) {
        // Amazon's certificates cover a bucket's own host only if its name has no dot.
        return bucket.find('.') == std::string_view::npos
                   ? fmt::format("https://{}.s3.{}.amazonaws.com", bucket, region)
                   : fmt::format("https://s3.{}.amazonaws.com/{}", region, bucket);
    }
    while (endpoint.ends_with('/')) endpoint.pop_back();
    const bool is_http = starts_with_ignoring_case(endpoint, "http://") ||
                         starts_with_ignoring_case(endpoint, "https://");
    if (!is_http || endpoint.find_first_of("@?#") != std::string::npos) {
        fail(ErrorCode::bad_request,
             "AWS_ENDPOINT_URL must be http://HOST:PORT or https://HOST, without credentials");
    }
    return fmt::format("{}/{}", endpoint, bucket);
}

}  // namespace

S3Address S3Address::from_environment(std::string_view bucket_and_prefix) {
    const std::string_view bucket = bucket_and_prefix.substr(0, bucket_and_prefix.find('/'));
    if (!is_plain_name(bucket)) {
        fail(ErrorCode::bad_request,
             "s3:// must be followed by a bucket's name; the server's address goes in "
             "AWS_ENDPOINT_URL, and credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    }
    const std::string region = read_region();

    S3Address address;
    address.location = fmt::format("s3://{}", bucket);
    address.bucket_url = url_of_bucket(bucket, region);
    address.prefix_url = address.bucket_url + "/";
    for (const std::string_view word : split(bucket_and_prefix.substr(bucket.size()), '/')) {
        if (word.empty()) continue;
        if (word == "." || word == "..") {
            fail(ErrorCode::bad_request, "an archive's prefix cannot have '{}' as a part", word);
        }
        address.location += fmt::format("/{}", word);
        address.prefix += fmt::format("{}/", word);
        address.prefix_url += escape_url_part(word) + "/";
    }
    address.signature = {.provider = fmt::format("aws:amz:{}:s3", region),
                         .key_id = required_variable("AWS_ACCESS_KEY_ID"),
                         .secret = required_variable("AWS_SECRET_ACCESS_KEY")};
    address.session_token = variable("AWS_SESSION_TOKEN");
    return address;
}

}  // namespace eindb::server::archive
