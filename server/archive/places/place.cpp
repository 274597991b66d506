#include "server/archive/places/place.h"

#include "server/archive/places/folder_place.h"
#include "server/archive/places/s3_place.h"
#include "server/base/text.h"

namespace eindb::server::archive {

std::unique_ptr<Place> open_place(std::string_view location, const PlaceOptions& options) {
    constexpr std::string_view s3_scheme = "s3://";
    if (starts_with_ignoring_case(location, s3_scheme)) {
        return open_s3_place(location.substr(s3_scheme.size()), options);
    }
    // A mistyped URL must not become a folder on the disk that the archive is to outlive. It may
    // hold a password, so the message leaves it out.
    const bool is_url = location.substr(0, location.find('/')).ends_with(':');
    if (is_url || location.empty()) {
        fail(ErrorCode::bad_request,
             "an archive's place is a folder or s3://bucket/prefix; the address of an S3 server "
             "goes in AWS_ENDPOINT_URL");
    }
    return open_folder_place(std::string(location));
}

}  // namespace eindb::server::archive
