#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "storage/files/folder.h"

namespace eindb::storage {

/// Where a block was appended. That stays its address when the segment is rewritten.
struct Extent {
    std::uint32_t segment = 0;
    std::uint32_t offset = 0;
    std::uint32_t length = 0;
};

/// What the catalog records about a segment that holds committed blocks.
struct SegmentRecord {
    /// The bytes from `address` on lie at `position` in the rewritten file.
    struct Move {
        std::uint32_t address = 0;
        std::uint32_t position = 0;
    };

    std::uint64_t live_bytes = 0;
    /// How often it has been rewritten; each revision is a file of its own.
    std::uint32_t revision = 0;
    std::vector<Move> moves;

    std::string encode() const;
    static SegmentRecord decode(std::string_view bytes);
};

/// The append-only files that hold dense blocks. Safe to call from any thread.
class Segments {
public:
    struct Usage {
        std::uint32_t segment = 0;
        std::uint64_t file_bytes = 0;
        std::uint64_t live_bytes = 0;
    };

    Segments(Folder& folder, std::uint64_t segment_bytes);
    ~Segments();

    /// Takes the catalog's word for what is committed.
    void load(std::map<std::uint32_t, SegmentRecord> records);

    /// The extent is staged, which protects its segment, until `unstage`.
    Extent append(std::span<const std::byte> bytes);
    void unstage(std::uint32_t segment);
    /// Makes a segment's staged extents durable. Concurrent callers share one sync.
    void sync(std::uint32_t segment);
    /// Throws `Corruption` unless it can fill `bytes`.
    void read(const Extent& extent, std::span<std::byte> bytes);

    /// Whoever writes the catalog mirrors it here.
    SegmentRecord record(std::uint32_t segment) const;
    void update(std::uint32_t segment, SegmentRecord record);

    /// The segments in which nothing is staged.
    std::vector<Usage> settled() const;
    /// Ends appends to a segment. Returns false, and does nothing, if something is staged in it.
    bool seal(std::uint32_t segment);
    /// Durably copies `live`, the ascending extents of a sealed segment, to its next revision.
    SegmentRecord compact(std::uint32_t segment, const std::vector<Extent>& live);
    /// Forgets segments that hold nothing, and returns the paths of all files that are not needed.
    /// Call it only while the records match the catalog, and not during a `compact`.
    std::vector<std::string> take_unneeded();

    std::uint64_t file_bytes() const;
    /// The name of a segment's file, for messages.
    std::string file_name(std::uint32_t segment) const;

private:
    struct Segment;

    std::string path_of(std::uint32_t segment, std::uint32_t revision) const;
    std::shared_ptr<Segment> find(std::uint32_t segment) const;
    std::shared_ptr<File> opened(const std::shared_ptr<Segment>& segment);
    void keep_open(const std::shared_ptr<Segment>& segment, std::shared_ptr<File> file);
    void start_segment();

    Folder& folder_;
    std::uint64_t segment_bytes_;

    mutable std::mutex mutex_;
    std::map<std::uint32_t, std::shared_ptr<Segment>> segments_;
    std::shared_ptr<Segment> active_;
    std::deque<std::weak_ptr<Segment>> open_order_;
    std::uint32_t next_segment_ = 1;
    /// Whether the folder may hold files that no record names.
    bool has_strays_ = true;
};

}  // namespace eindb::storage
