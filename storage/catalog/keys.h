#pragma once

// The keys of the catalog; docs/disk-format.md gives their values. Commits, times and editions
// are inverted, so that the newest row sorts first and a seek finds the latest up to a point.

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/base/coding.h"

namespace eindb::storage::keys {

inline std::string newest_first(std::uint64_t number) { return big_endian(~number); }

inline constexpr std::size_t number_bytes = 8;

/// The ascending number at `offset` in a key, or the inverted one that ends it.
inline std::uint64_t number_at(std::string_view key, std::size_t offset) {
    return from_big_endian(key.substr(offset));
}
inline std::uint64_t final_stamp(std::string_view key) {
    return ~number_at(key, key.size() - number_bytes);
}
inline std::string_view without_stamp(std::string_view key) {
    return key.substr(0, key.size() - number_bytes);
}

inline std::string counters() { return "C"; }

inline std::string names(std::string_view prefix) { return "N" + std::string(prefix); }
inline std::string bindings(std::string_view name) { return names(name) + '\0'; }
inline std::string binding(std::string_view name, std::uint64_t commit) {
    return bindings(name) + newest_first(commit);
}
inline std::string_view name_of(std::string_view binding) {
    return binding.substr(1, binding.size() - number_bytes - 2);
}

inline std::string versions(std::uint64_t tensor) { return "V" + big_endian(tensor); }
inline std::string version(std::uint64_t tensor, std::uint64_t commit) {
    return versions(tensor) + newest_first(commit);
}
inline std::string first_kept(std::uint64_t tensor) { return "K" + big_endian(tensor); }

inline std::string times() { return "T"; }
inline std::string time(std::int64_t microseconds, std::uint64_t tensor) {
    return times() + newest_first(static_cast<std::uint64_t>(microseconds)) + big_endian(tensor);
}

inline std::string slots(std::uint64_t tensor) { return "S" + big_endian(tensor); }
inline std::string slots(std::uint64_t tensor, std::uint64_t generation) {
    return slots(tensor) + big_endian(generation);
}
inline std::uint64_t generation_of(std::string_view slot_row) {
    return number_at(slot_row, 1 + number_bytes);
}

inline std::string pages() { return "P"; }
inline std::string page(std::uint64_t id) { return pages() + big_endian(id); }
inline bool is_page(std::string_view key) { return key.starts_with('P'); }
inline std::string staged_pages() { return "U"; }
inline std::string staged_page(std::uint64_t id) { return staged_pages() + big_endian(id); }
inline std::string page_refcount(std::uint64_t id) { return "Q" + big_endian(id); }

inline std::string segments() { return "G"; }
inline std::string segment(std::uint32_t id) { return segments() + big_endian(id); }
inline std::string extent_refcount(std::uint32_t segment) { return "E" + big_endian(segment); }
inline std::string extent_refcount(std::uint32_t segment, std::uint32_t offset) {
    return extent_refcount(segment) + big_endian(offset);
}

/// Each receipt has a row under its key, and one under its time, oldest first. That of a commit has
/// the commit's time, and belongs in every copy of the commit.
inline std::string receipt(std::string_view key) { return "I" + std::string(key); }
inline std::string receipt_times() { return "J"; }
inline std::string receipt_time(std::int64_t microseconds, std::string_view key) {
    return receipt_times() + big_endian(static_cast<std::uint64_t>(microseconds)) +
           std::string(key);
}
inline std::string_view receipt_key_of(std::string_view time_row) {
    return time_row.substr(1 + number_bytes);
}

inline std::string sweep_marks() { return "W"; }
inline std::string sweep_marks(std::uint64_t tensor) { return sweep_marks() + big_endian(tensor); }
inline std::string sweep_mark(std::uint64_t tensor, std::uint64_t commit) {
    return sweep_marks(tensor) + newest_first(commit);
}

// A new letter for rows that commits write also needs a place in replication/stream_writer.cpp.

inline std::string terms() { return "Rt"; }
inline std::string term(std::uint64_t first_commit) { return terms() + big_endian(first_commit); }
inline std::string received_blobs() { return "Ro"; }
inline std::string inbox_batches() { return "Rb"; }
inline std::string inbox_batch(std::uint64_t number) {
    return inbox_batches() + big_endian(number);
}
inline std::string inbox_bookmark() { return "Rm"; }
inline std::string inbox_landing() { return "Rl"; }

}  // namespace eindb::storage::keys
