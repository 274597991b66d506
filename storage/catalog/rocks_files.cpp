#include "storage/catalog/rocks_files.h"

#include <utility>

#include "storage/base/coding.h"

namespace eindb::storage {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using SyncFailures = std::atomic<std::uint64_t>;

/// No exception may pass through RocksDB.
template <class Action>
IOStatus status_of(Action action) {
    try {
        if constexpr (std::is_void_v<decltype(action())>) {
            action();
            return IOStatus::OK();
        } else {
            return action();
        }
    } catch (const Error& error) {
        return error.code() == ErrorCode::disk_full ? IOStatus::NoSpace(error.what())
                                                    : IOStatus::IOError(error.what());
    }
}

IOStatus counting_failure(IOStatus status, SyncFailures& failures) {
    if (!status.ok()) ++failures;
    return status;
}

IOStatus read_slice(const File& file, std::uint64_t offset, std::span<char> scratch,
                    rocksdb::Slice* result) {
    *result = {};
    return status_of(
        [&] { *result = {scratch.data(), file.read(offset, std::as_writable_bytes(scratch))}; });
}

class SequentialReader final : public rocksdb::FSSequentialFile {
public:
    explicit SequentialReader(std::unique_ptr<File> file) : file_(std::move(file)) {}

    IOStatus Read(std::size_t size, const IOOptions&, rocksdb::Slice* result, char* scratch,
                  IODebugContext*) override {
        IOStatus status = read_slice(*file_, offset_, {scratch, size}, result);
        offset_ += result->size();
        return status;
    }
    IOStatus Skip(std::uint64_t size) override {
        offset_ += size;
        return IOStatus::OK();
    }

private:
    std::unique_ptr<File> file_;
    std::uint64_t offset_ = 0;
};

class RandomReader final : public rocksdb::FSRandomAccessFile {
public:
    explicit RandomReader(std::unique_ptr<File> file) : file_(std::move(file)) {}

    IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions&, rocksdb::Slice* result,
                  char* scratch, IODebugContext*) const override {
        return read_slice(*file_, offset, {scratch, size}, result);
    }

private:
    std::unique_ptr<File> file_;
};

class Appender : public rocksdb::FSWritableFile {
public:
    Appender(std::unique_ptr<File> file, Reserve& reserve, SyncFailures& failed_syncs)
        : file_(std::move(file)), reserve_(reserve), failed_syncs_(failed_syncs) {}

    using rocksdb::FSWritableFile::Append;
    IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
        // A record that was reported as failed must not be completed when the log is closed.
        if (!failure_.ok()) return failure_;
        failure_ = status_of([&] {
            reserve_.spend_on(data.size(),
                              [&] { file_->write(size_, bytes_of({data.data(), data.size()})); });
        });
        if (failure_.ok()) size_ += data.size();
        return failure_;
    }
    IOStatus Sync(const IOOptions&, IODebugContext*) override {
        return counting_failure(status_of([&] { file_->sync(); }), failed_syncs_);
    }
    IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
    IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
    bool IsSyncThreadSafe() const override { return true; }
    std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return size_; }

protected:
    const Reserve& reserve() const { return reserve_; }

private:
    std::unique_ptr<File> file_;
    Reserve& reserve_;
    SyncFailures& failed_syncs_;
    std::atomic<std::uint64_t> size_ = 0;
    IOStatus failure_;
};

/// A table stops short of filling the disk, so that the log can still record a delete.
class TableAppender final : public Appender {
public:
    using Appender::Appender;

    using Appender::Append;
    IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                    IODebugContext* debug) override {
        return status_of([&] {
            if (reserve().usable_bytes() < data.size() + kept_for_log_bytes)
                return IOStatus::NoSpace("cannot write a table of the catalog");
            return Appender::Append(data, options, debug);
        });
    }

private:
    static constexpr std::uint64_t kept_for_log_bytes = std::uint64_t{128} << 10U;
};

/// RocksDB cannot open a manifest whose unsynced end a power loss has garbled. A manifest is small
/// and seldom grows, so each sync replaces it whole.
class ManifestWriter final : public rocksdb::FSWritableFile {
public:
    ManifestWriter(storage::FileSystem& files, Reserve& reserve, std::string path,
                   RocksActivity& activity)
        : files_(files), reserve_(reserve), path_(std::move(path)), activity_(activity) {}

    using rocksdb::FSWritableFile::Append;
    IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
        contents_.append(data.data(), data.size());
        return IOStatus::OK();
    }
    IOStatus Sync(const IOOptions&, IODebugContext*) override {
        const std::string catalog = path_.substr(0, path_.rfind('/'));
        const auto replace = [&] {
            const std::string draft = catalog + "/MANIFEST.new";
            const std::unique_ptr<File> file = files_.create(draft);
            file->write(0, bytes_of(contents_));
            file->sync();
            files_.rename(draft, path_);
        };
        IOStatus replaced = status_of([&] { reserve_.spend_on(contents_.size(), replace); });
        if (!replaced.ok()) return replaced;
        activity_.note_manifest(path_, contents_);
        return counting_failure(status_of([&] { files_.sync_folder(catalog); }),
                                activity_.failed_syncs);
    }
    IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
    IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
    std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override {
        return contents_.size();
    }

private:
    storage::FileSystem& files_;
    Reserve& reserve_;
    std::string path_;
    RocksActivity& activity_;
    std::string contents_;
};

class FolderHandle final : public rocksdb::FSDirectory {
public:
    FolderHandle(storage::FileSystem& files, std::string path, SyncFailures& failed_syncs)
        : files_(files), path_(std::move(path)), failed_syncs_(failed_syncs) {}

    IOStatus Fsync(const IOOptions&, IODebugContext*) override {
        return counting_failure(status_of([&] { files_.sync_folder(path_); }), failed_syncs_);
    }
    IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }

private:
    storage::FileSystem& files_;
    std::string path_;
    SyncFailures& failed_syncs_;
};

class RocksFiles final : public rocksdb::FileSystem {
public:
    RocksFiles(storage::FileSystem& files, Reserve& reserve, RocksActivity& activity)
        : files_(files), reserve_(reserve), activity_(activity) {}

    const char* Name() const override { return "eindb"; }

    IOStatus NewSequentialFile(const std::string& path, const FileOptions&,
                               std::unique_ptr<rocksdb::FSSequentialFile>* result,
                               IODebugContext*) override {
        return open<SequentialReader>(path, *result);
    }
    IOStatus NewRandomAccessFile(const std::string& path, const FileOptions&,
                                 std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                                 IODebugContext*) override {
        return open<RandomReader>(path, *result);
    }
    IOStatus NewWritableFile(const std::string& path, const FileOptions&,
                             std::unique_ptr<rocksdb::FSWritableFile>* result,
                             IODebugContext*) override {
        if (path.substr(path.rfind('/') + 1).starts_with("MANIFEST-")) {
            *result = std::make_unique<ManifestWriter>(files_, reserve_, path, activity_);
            return IOStatus::OK();
        }
        return status_of([&] {
            std::unique_ptr<File> file;
            reserve_.spend_on(0, [&] { file = files_.create(path); });
            *result =
                path.ends_with(".sst")
                    ? std::make_unique<TableAppender>(std::move(file), reserve_,
                                                      activity_.failed_syncs)
                    : std::make_unique<Appender>(std::move(file), reserve_, activity_.failed_syncs);
        });
    }
    IOStatus NewDirectory(const std::string& path, const IOOptions&,
                          std::unique_ptr<rocksdb::FSDirectory>* result, IODebugContext*) override {
        *result = std::make_unique<FolderHandle>(files_, path, activity_.failed_syncs);
        return IOStatus::OK();
    }

    IOStatus FileExists(const std::string& path, const IOOptions&, IODebugContext*) override {
        return status_of([&] { return files_.size(path) ? IOStatus::OK() : IOStatus::NotFound(); });
    }
    IOStatus GetFileSize(const std::string& path, const IOOptions&, std::uint64_t* size,
                         IODebugContext*) override {
        return status_of([&] {
            const std::optional<std::uint64_t> found = files_.size(path);
            *size = found.value_or(0);
            return found ? IOStatus::OK() : IOStatus::PathNotFound(path);
        });
    }
    IOStatus GetChildren(const std::string& path, const IOOptions&, std::vector<std::string>* names,
                         IODebugContext*) override {
        return status_of([&] { *names = files_.list(path); });
    }
    IOStatus GetFreeSpace(const std::string& path, const IOOptions&, std::uint64_t* bytes,
                          IODebugContext*) override {
        return status_of([&] { *bytes = files_.space(path).free; });
    }
    IOStatus DeleteFile(const std::string& path, const IOOptions&, IODebugContext*) override {
        return status_of([&] { files_.remove(path); });
    }
    IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions&,
                        IODebugContext*) override {
        return status_of([&] { files_.rename(from, to); });
    }
    IOStatus CreateDir(const std::string& path, const IOOptions&, IODebugContext*) override {
        return status_of([&] { files_.make_folder(path); });
    }
    IOStatus CreateDirIfMissing(const std::string& path, const IOOptions& options,
                                IODebugContext* debug) override {
        return CreateDir(path, options, debug);
    }
    IOStatus GetAbsolutePath(const std::string& path, const IOOptions&, std::string* result,
                             IODebugContext*) override {
        *result = path;
        return IOStatus::OK();
    }

    // The data folder's own lock covers the catalog.
    IOStatus LockFile(const std::string&, const IOOptions&, rocksdb::FileLock** lock,
                      IODebugContext*) override {
        *lock = &lock_;
        return IOStatus::OK();
    }
    IOStatus UnlockFile(rocksdb::FileLock*, const IOOptions&, IODebugContext*) override {
        return IOStatus::OK();
    }

    // RocksDB does without these.
    IOStatus DeleteDir(const std::string&, const IOOptions&, IODebugContext*) override {
        return IOStatus::NotSupported();
    }
    IOStatus GetFileModificationTime(const std::string&, const IOOptions&, std::uint64_t*,
                                     IODebugContext*) override {
        return IOStatus::NotSupported();
    }
    IOStatus GetTestDirectory(const IOOptions&, std::string*, IODebugContext*) override {
        return IOStatus::NotSupported();
    }
    IOStatus IsDirectory(const std::string&, const IOOptions&, bool*, IODebugContext*) override {
        return IOStatus::NotSupported();
    }

private:
    template <class Reader, class Base>
    IOStatus open(const std::string& path, std::unique_ptr<Base>& result) {
        return status_of([&] {
            std::unique_ptr<File> file = files_.open(path);
            if (!file) return IOStatus::PathNotFound(path);
            result = std::make_unique<Reader>(std::move(file));
            return IOStatus::OK();
        });
    }

    storage::FileSystem& files_;
    Reserve& reserve_;
    RocksActivity& activity_;
    rocksdb::FileLock lock_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> rocks_files(FileSystem& files, Reserve& reserve,
                                                 RocksActivity& activity) {
    return std::make_shared<RocksFiles>(files, reserve, activity);
}

}  // namespace eindb::storage
