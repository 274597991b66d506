#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace eindb::server::archive {

/// A place could not be reached, or refused a request. A write may have been made all the same.
class PlaceFailure : public Error {
public:
    explicit PlaceFailure(const std::string& what) : Error(ErrorCode::busy, what) {}
};

struct ListedObject {
    /// With its folder.
    std::string name;
    std::uint64_t size = 0;
};

/// A folder or a prefix in a bucket, as a set of objects that never change. A name is a word, or
/// two with a slash between them. Any threads may use a place at once. Every call may throw
/// `PlaceFailure`, whose message holds no secret.
class Place {
public:
    static constexpr std::size_t whole = SIZE_MAX;

    virtual ~Place() = default;

    /// As the user would write it.
    virtual const std::string& location() const = 0;

    /// Stores an object durably, and whole or not at all. Returns false, changing nothing, if the
    /// name is taken; that may be by this very call, when a request had to be repeated.
    virtual bool create(const std::string& name, std::string_view bytes) = 0;
    /// Up to `limit` bytes from the start. Empty if there is no such object.
    virtual std::optional<std::string> read(const std::string& name, std::size_t limit) = 0;
    /// In no particular order.
    virtual std::vector<ListedObject> list(const std::string& folder) = 0;
    /// A missing object is no error.
    virtual void remove(const std::string& name) = 0;
};

struct PlaceOptions {
    /// How often a request is sent while it fails in a way that may pass.
    int attempts = 3;
    /// Makes requests over the network fail soon.
    std::stop_token stop{};
};

/// `location` is `s3://bucket/prefix` or a path. Throws `bad_request`; nothing is reached yet.
std::unique_ptr<Place> open_place(std::string_view location, const PlaceOptions& options);

}  // namespace eindb::server::archive
