#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace eindb::storage {

/// An open file, which outlives its name. Any threads may use disjoint ranges at once.
class File {
public:
    virtual ~File() = default;

    /// Returns the bytes read, which are fewer only at the end of the file.
    virtual std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const = 0;
    /// After a failure, any part may have been written.
    virtual void write(std::uint64_t offset, std::span<const std::byte> bytes) = 0;
    /// Makes durable what was written through any handle; the name needs `sync_folder`.
    virtual void sync() = 0;
    /// A hint that a `sync` will follow, so that the disk can start now.
    virtual void start_sync() {}
    virtual std::uint64_t size() const = 0;
};

struct DiskSpace {
    std::uint64_t total = 0;
    std::uint64_t free = 0;
};

struct ByteRange {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
};

/// Every file operation of storage, RocksDB's included, so that tests can fail or lose it.
/// Failures throw `disk_full` or `internal`.
class FileSystem {
public:
    virtual ~FileSystem() = default;

    static std::shared_ptr<FileSystem> real();

    /// For reading. Null if there is no such file.
    virtual std::unique_ptr<File> open(const std::string& path) = 0;
    /// For reading and writing; an existing file is emptied.
    virtual std::unique_ptr<File> create(const std::string& path) = 0;
    /// Creates the file if need be, and locks it until closed. Null if another holds the lock.
    virtual std::unique_ptr<File> lock(const std::string& path) = 0;

    /// Empty if nothing has that path.
    virtual std::optional<std::uint64_t> size(const std::string& path) = 0;
    /// A missing file is no error.
    virtual void remove(const std::string& path) = 0;
    virtual void rename(const std::string& from, const std::string& to) = 0;

    /// Cuts the file to `size`, or creates or extends it with zeros that take real space. If there
    /// is no room for them all, it keeps its size.
    virtual void resize(const std::string& path, std::uint64_t size) = 0;
    /// Frees the disk under `ranges` of a file, which keeps its size. They then read as zeros.
    /// Returns false if the file system cannot do that.
    virtual bool punch_holes(const std::string& path, std::span<const ByteRange> ranges) = 0;

    /// Creates the folder and its parents, durably, unless they exist.
    virtual void make_folder(const std::string& path) = 0;
    /// The names in a folder; none if it is missing.
    virtual std::vector<std::string> list(const std::string& folder) = 0;
    virtual void sync_folder(const std::string& folder) = 0;
    virtual DiskSpace space(const std::string& folder) = 0;
};

}  // namespace eindb::storage
