#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/files/reserve.h"

namespace eindb::storage {

struct Row {
    std::string key;
    std::string value;
};

/// Changes to rows that land together or not at all.
class WriteBatch {
public:
    struct Change {
        std::string key;
        std::optional<std::string> value;
    };

    void put(std::string key, std::string value) {
        bytes_ += key.size() + value.size();
        changes_.push_back({std::move(key), std::move(value)});
    }
    void erase(std::string key) {
        bytes_ += key.size();
        changes_.push_back({std::move(key), std::nullopt});
    }
    void append(WriteBatch other) {
        bytes_ += other.bytes_;
        for (Change& change : other.changes_) changes_.push_back(std::move(change));
    }

    const std::vector<Change>& changes() const { return changes_; }
    std::uint64_t bytes() const { return bytes_; }

private:
    std::vector<Change> changes_;
    std::uint64_t bytes_ = 0;
};

/// A file of a backup: `text` if there is some, or else `size` bytes from `file`.
struct LiveFile {
    std::string name;
    std::shared_ptr<File> file;
    std::uint64_t size = 0;
    std::string text;
    /// Keeps a file that has yet to be opened.
    std::shared_ptr<void> hold;
};

/// Ordered rows. Reads throw `Corruption`.
class RowReader {
public:
    virtual ~RowReader() = default;

    virtual std::optional<std::string> get(std::string_view key) const = 0;
    /// Up to `limit` rows with keys in [from, to).
    virtual std::vector<Row> range(std::string_view from, std::string_view to,
                                   std::size_t limit) const = 0;
};

/// The catalog's rows, in RocksDB. Safe to call from any thread.
class RowStore final : public RowReader {
public:
    enum class Durability : std::uint8_t { with_next_sync, synced };

    /// Opens for reading only, which alters nothing, after creating the catalog of a new folder.
    RowStore(Folder& folder, Reserve& reserve);
    ~RowStore() override;

    std::optional<std::string> get(std::string_view key) const override;
    std::vector<Row> range(std::string_view from, std::string_view to,
                           std::size_t limit) const override;
    /// The rows as they are now. Its reads throw `busy` once the store has been reopened.
    std::unique_ptr<RowReader> freeze() const;

    /// How many rows have been read.
    std::uint64_t rows_read() const { return rows_read_; }

    /// After any failure the store refuses writes until `reopen`. The batch has then not landed,
    /// unless the error is `commit_unknown`.
    void write(const WriteBatch& batch, Durability durability);
    bool is_writable() const { return writable_; }
    /// Reopens for writing, which settles the fate of a failed batch. If it throws, reads go on.
    void reopen();

    /// Throws `disk_full` unless `bytes` fit, along with what the catalog has yet to flush and the
    /// output of one compaction.
    void require_space(std::uint64_t bytes) const;
    /// Fits the reserve to what a compaction needs now.
    void adjust_reserve();
    /// Empties the log into the tables, which may hold most of its rows already.
    void flush();
    /// Roughly what has been written since then.
    std::uint64_t logged_bytes() const { return logged_bytes_; }
    /// Flushes and rewrites the tables, so that erased rows take no space.
    void compact();
    /// Makes `compact` give up, now and from now on.
    void cancel_compaction() { compaction_cancelled_ = true; }
    std::uint64_t file_bytes() const;

    /// Reads the tables from disk, and throws `Corruption` unless they match their checksums. It
    /// skips the pages in them, which have checksums of their own and may be dead.
    void verify_tables() const;
    /// The files that hold every row written so far.
    std::vector<LiveFile> live_files() const;

private:
    struct Engine;
    class Frozen;

    Folder& folder_;
    Reserve& reserve_;
    std::unique_ptr<Engine> engine_;
    std::atomic<bool> writable_ = false;
    std::atomic<std::uint64_t> logged_bytes_ = 0;
    mutable std::atomic<std::uint64_t> rows_read_ = 0;
    std::atomic<bool> compaction_cancelled_ = false;
};

/// Walks the rows with keys in [from, to). Rows written or erased meanwhile may or may not show.
class RowCursor {
public:
    RowCursor(const RowReader& store, std::string from, std::string to)
        : store_(store), from_(std::move(from)), to_(std::move(to)) {}
    RowCursor(const RowReader& store, const std::string& prefix);

    /// Null after the last. The row is valid until the next call.
    const Row* next();
    /// Skips ahead to the first key that is not below `key`.
    void skip_to(std::string key);

private:
    const RowReader& store_;
    std::string from_;
    std::string to_;
    std::vector<Row> rows_;
    std::size_t position_ = 0;
    std::size_t batch_size_ = 1;
    bool exhausted_ = false;
};

/// The first key after all that start with `prefix`, which has a byte below 255.
std::string past_prefix(std::string prefix);

}  // namespace eindb::storage
