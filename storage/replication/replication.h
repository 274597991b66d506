#pragma once

// The stream of changes, which keeps followers and archives up to date.
// docs/change-stream.md gives its bytes.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace eindb::storage {

/// A commit in the history of one database. The default is that of an empty database, from which
/// every history starts.
struct StreamPosition {
    /// A random number that all copies of the database share.
    std::uint64_t database = 0;
    /// A random number for the run of a server that made the commit. It tells apart copies that
    /// were written to separately.
    std::uint64_t term = 0;
    std::uint64_t commit = 0;
    /// That of the commit, in microseconds since 1970.
    std::int64_t time = 0;
    /// Later commits make no edition below this.
    std::uint64_t edition_floor = 0;

    bool operator==(const StreamPosition&) const = default;

    /// Digits, letters and dots, which suit a URL or a file's name.
    std::string to_text() const;
    /// Throws `bad_request`.
    static StreamPosition from_text(std::string_view text);
};

/// How far a stream had been stored when it broke off.
struct Bookmark {
    /// Where that stream would have led.
    StreamPosition target;
    /// The key of the last row whose blob was stored.
    std::string key;

    /// As those of `StreamPosition`.
    std::string to_text() const;
    static Bookmark from_text(std::string_view text);
};

/// All that leads from one position to a later one, as checksummed bytes. Until it is released, it
/// keeps what it has to send from being freed, and nothing that is written later. One thread uses
/// it at a time.
class ChangeStream {
public:
    virtual ~ChangeStream() = default;

    /// Where it leads, which is where it starts if nothing has been committed since.
    virtual const StreamPosition& target() const = 0;
    /// The next bytes, about 1 MiB and valid until the next call; none after the last. Throws
    /// `corrupt_data` rather than pass damage on.
    virtual std::span<const std::byte> next() = 0;
};

/// Applies one stream as one atomic step. Unless `finish` succeeds, the database stays as it was.
/// After a call has thrown, only release it.
class ChangeApplier {
public:
    virtual ~ChangeApplier() = default;

    /// Takes the stream's next bytes, in pieces of any size. Throws `corrupt_data` if they are
    /// damaged, and `conflict` if the stream does not start at the database's position.
    virtual void write(std::span<const std::byte> bytes) = 0;
    /// Where the stream leads, once its first bytes have come.
    virtual std::optional<StreamPosition> target() const = 0;
    /// Makes the changes durable and visible, and returns the new position. Throws `corrupt_data`
    /// if the stream was cut short.
    virtual StreamPosition finish() = 0;
};

/// Both ends of the stream, as `Database::replication` gives them. Safe to call from any thread.
/// Release streams and appliers before the database.
class Replication {
public:
    virtual ~Replication() = default;

    /// That of the latest commit.
    virtual StreamPosition position() const = 0;
    /// Throws `conflict`, saying how the two differ, unless `earlier` lies in this history.
    virtual void check_history(const StreamPosition& earlier) const = 0;

    /// The stream from `from` to the latest commit; from `StreamPosition()`, it holds the whole
    /// database. It leaves out the blobs that the receiver's `bookmark` covers. Throws as
    /// `check_history`.
    virtual std::unique_ptr<ChangeStream> changes_since(
        const StreamPosition& from, const std::optional<Bookmark>& bookmark = std::nullopt) = 0;

    /// These two need a database that was opened with `Options::is_replica`, and only one applier
    /// may exist at a time. To fill a folder, open it so, apply streams in order, and close it.
    virtual std::unique_ptr<ChangeApplier> apply() = 0;
    /// What is kept of streams that broke off since the last that was applied.
    virtual std::optional<Bookmark> bookmark() const = 0;
};

}  // namespace eindb::storage
