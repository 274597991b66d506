#pragma once

#include <string>
#include <string_view>

#include "server/base/http_client.h"

namespace eindb::server::archive {

/// Where a prefix of a bucket is, and what signs requests for it.
struct S3Address {
    /// Reads the variables `AWS_...`. Throws `bad_request`, with no secret in its message.
    static S3Address from_environment(std::string_view bucket_and_prefix);

    /// `s3://bucket/prefix`.
    std::string location;
    /// Empty, or ending in a slash.
    std::string prefix;
    /// Both are encoded. The first lists the bucket, and the second wants an object's name.
    std::string bucket_url;
    std::string prefix_url;

    OutgoingRequest::Signature signature;
    /// Empty unless the credentials are temporary.
    std::string session_token;
};

}  // namespace eindb::server::archive
