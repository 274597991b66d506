#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "storage/files/folder.h"
#include "storage/files/segment_record.h"

namespace eindb::storage {

/// Blocks that are sure to die soon get files of their own, which then need no compacting.
enum class Lifetime : std::uint8_t { lasting, brief };

/// The append-only files that hold dense blocks. Safe to call from any thread.
class Segments {
public:
    static constexpr std::uint64_t disk_page_bytes = 4096;

    struct Usage {
        std::uint32_t segment = 0;
        std::uint64_t file_bytes = 0;
        /// Of the blocks that are committed or staged.
        std::uint64_t needed_bytes = 0;

        std::uint64_t dead_bytes() const { return file_bytes - needed_bytes; }
    };

    /// Some of a segment: ascending extents, and all that is appended at `end` or later.
    struct Parts {
        std::vector<Extent> extents;
        std::uint64_t end = 0;
    };

    struct HeldFile {
        std::string name;
        std::uint64_t size = 0;
        /// While it lives, those bytes of the file stay as they are.
        std::shared_ptr<void> hold;
    };

    Segments(Folder& folder, std::uint64_t segment_bytes);
    ~Segments();

    /// Takes the catalog's word for what is committed.
    void load(std::map<std::uint32_t, SegmentRecord> records);

    /// The extent is staged, which keeps it, until `unstage`.
    Extent append(std::span<const std::byte> bytes, Lifetime lifetime);
    /// Stages an extent again, while it is still committed.
    void stage(const Extent& extent);
    void unstage(const Extent& extent);
    /// Makes a segment's staged extents durable. Concurrent callers share one sync.
    void sync(std::uint32_t segment);
    /// Throws `Corruption` unless it can fill `bytes`.
    void read(const Extent& extent, std::span<std::byte> bytes);

    /// Whoever writes the catalog mirrors it here.
    SegmentRecord record(std::uint32_t segment) const;
    void update(std::uint32_t segment, SegmentRecord record);

    std::uint64_t file_bytes() const;
    /// The name of a segment's file, for messages.
    std::string file_name(std::uint32_t segment) const;

    // The rest is in segment_space.cpp.

    std::vector<Usage> usage() const;
    bool contains(std::uint32_t segment) const;
    /// What may yet be committed.
    Parts uncommitted(std::uint32_t segment) const;
    /// Ends appends to a segment. Returns false if some have yet to finish.
    bool seal(std::uint32_t segment);

    /// Take this lock for the five calls below, and keep it until the files and records agree.
    std::unique_lock<std::mutex> lock_files() { return std::unique_lock(files_mutex_); }
    /// Holds the files of committed blocks, or all files if the records may not match the catalog.
    std::vector<HeldFile> hold_files(bool records_match);
    bool is_held(std::uint32_t segment) const;
    /// Durably copies `needed`, the ascending extents of a sealed segment, to its next revision.
    /// The result lacks its live bytes.
    SegmentRecord compact(std::uint32_t segment, const std::vector<Extent>& needed);
    /// Frees the disk under all but `needed`, in place, which takes no room. Returns false if the
    /// file system cannot do it.
    bool punch_holes(std::uint32_t segment, const Parts& needed);
    /// Forgets segments that hold nothing, and returns the paths of all files that are not needed.
    /// Call it only while the records match the catalog.
    std::vector<std::string> take_unneeded();

private:
    struct Segment {
        std::uint32_t id = 0;
        SegmentRecord record;
        std::uint64_t size = 0;
        std::uint64_t hole_bytes = 0;
        /// Lengths by offset.
        std::multimap<std::uint32_t, std::uint32_t> staged;
        std::uint64_t staged_bytes = 0;
        std::shared_ptr<File> file;

        std::atomic<std::size_t> unfinished_appends = 0;
        std::atomic<bool> unsynced = false;
        /// Guards the two members after it; `mutex_` guards those before.
        std::mutex sync_mutex;
        bool name_synced = false;
        bool sync_failed = false;
    };

    static std::string file_name(std::uint32_t segment, std::uint32_t revision);
    static std::optional<std::uint32_t> segment_of_file(std::string_view name);
    std::string path_of(std::uint32_t segment, std::uint32_t revision) const;
    std::shared_ptr<Segment> find(std::uint32_t segment) const;
    std::shared_ptr<File> opened(const std::shared_ptr<Segment>& segment);
    void keep_open(const std::shared_ptr<Segment>& segment, std::shared_ptr<File> file);
    std::shared_ptr<Segment> start_segment();
    /// Ends appends to it.
    void deactivate(const std::shared_ptr<Segment>& segment);

    Folder& folder_;
    std::uint64_t segment_bytes_;

    std::mutex files_mutex_;
    mutable std::mutex mutex_;
    std::map<std::uint32_t, std::shared_ptr<Segment>> segments_;
    /// Where appends go, for each `Lifetime`.
    std::array<std::shared_ptr<Segment>, 2> active_;
    std::deque<std::weak_ptr<Segment>> open_order_;
    std::multiset<std::string> held_files_;
    std::uint32_t next_segment_ = 1;
    /// Whether the folder may hold files that no record names.
    bool has_strays_ = true;
};

}  // namespace eindb::storage
