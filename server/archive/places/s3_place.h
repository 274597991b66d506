#pragma once

#include <memory>
#include <string_view>

#include "server/archive/places/place.h"

namespace eindb::server::archive {

/// The bucket must exist. See `S3Address` for how it is found.
std::unique_ptr<Place> open_s3_place(std::string_view bucket_and_prefix,
                                     const PlaceOptions& options);

}  // namespace eindb::server::archive
