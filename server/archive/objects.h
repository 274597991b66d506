#pragma once

// The names and bytes of an archive's objects, which docs/archive-format.md describes.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/archive/places/place.h"
#include "storage/replication/replication.h"

namespace eindb::server::archive {

inline constexpr const char* point_folder = "points";

/// The objects over which one stream is spread.
struct Parts {
    enum class Kind : std::uint8_t { changes, copy };

    Kind kind = Kind::changes;
    /// The number of the point that was next when the upload began.
    std::uint64_t begun_at = 0;
    /// Random, so that no two uploads share a name.
    std::uint64_t id = 0;
    std::uint64_t count = 0;

    bool operator==(const Parts&) const = default;

    static std::string folder(Kind kind);
    std::string name(std::uint64_t index) const;
    /// All but the count. Empty if no part has such a name.
    static std::optional<Parts> from_name(Kind kind, std::string_view name);
};

/// A commit that the archive can restore. Points are numbered from 1, and one exists once its
/// object does, which is written after its parts.
struct Point {
    /// The start of a point's object, which holds these members. The end of `changes` follows.
    static constexpr std::size_t header_bytes = 512;

    std::uint64_t number = 0;
    storage::StreamPosition position{};
    /// The latest point, up to this one, that has a full copy; and the time of its commit.
    std::uint64_t base = 0;
    std::int64_t base_time = 0;
    /// The size of all the objects of the points from the base to this one.
    std::uint64_t restore_bytes = 0;
    /// By how much the base's copy was larger than the data folder, if at all.
    std::uint64_t copy_surplus = 0;

    /// Only a base has one.
    Parts copy{.kind = Parts::Kind::copy};
    /// They start where the copy ends, or else at the point before.
    Parts changes{};

    bool operator==(const Point&) const = default;
    bool is_base() const { return number == base; }

    static std::string name(std::uint64_t number);
    static std::optional<std::uint64_t> number_from_name(std::string_view name);

    std::string header() const;
    /// Throws `Corruption`.
    static Point from_header(std::uint64_t number, std::string header);
};

inline constexpr std::size_t seal_bytes = sizeof(std::uint64_t);

/// Appends a checksum of the bytes and of their object's name.
std::string seal(std::string_view name, std::string bytes);
/// Takes it off again. Throws `Corruption`, naming the object.
std::string unseal(std::string_view name, std::string bytes);

/// Throws `Corruption`, naming the object, if it is missing.
std::string read_object(Place& place, const std::string& name, std::size_t limit = Place::whole);

/// Throws `bad_request` if the place is marked as anything but an archive of this format.
void check_format(Place& place);
/// Marks it as one. Throws `bad_request` if the place cannot keep two writers apart.
void mark_format(Place& place);

/// "commit 7 of 2026-03-01T09:30:00.120000Z".
std::string describe(const storage::StreamPosition& position);

}  // namespace eindb::server::archive
