#pragma once

// The SHA-256 digests of a `block` chain. They cover values, never where those are stored, so that
// a client can check them; docs/disk-format.md gives the bytes.

#include <string>

#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// The digest of what differs between two states of one generation.
std::string digest_changes(const Blobs& blobs, const Content& before, const Content& after);

/// The hash of a version whose other members are all set.
std::string digest_version(const Version& version);

}  // namespace eindb::storage
