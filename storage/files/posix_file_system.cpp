#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/error.h"
#include "storage/files/file_system.h"

namespace eindb::storage {
namespace {

[[noreturn]] void fail_with_errno(std::string_view action, const std::string& path) {
    const int number = errno;
    const bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    fail(full ? ErrorCode::disk_full : ErrorCode::internal, "cannot {} {}: {}", action, path,
         std::generic_category().message(number));
}

template <class Call>
auto without_interrupts(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) result = call();
    return result;
}

class PosixFile final : public File {
public:
    PosixFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
    ~PosixFile() override { ::close(descriptor_); }
    PosixFile(const PosixFile&) = delete;
    PosixFile& operator=(const PosixFile&) = delete;

    /// Null if the file is missing and `flags` do not create it.
    static std::unique_ptr<PosixFile> open(const std::string& path, int flags) {
        const int descriptor =
            without_interrupts([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); });
        if (descriptor >= 0) return std::make_unique<PosixFile>(descriptor, path);
        if (errno == ENOENT && (flags & O_CREAT) == 0) return nullptr;
        fail_with_errno("open", path);
    }

    std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const override {
        std::size_t done = 0;
        while (done < bytes.size()) {
            const ssize_t count = without_interrupts([&] {
                return ::pread(descriptor_, bytes.data() + done, bytes.size() - done,
                               static_cast<off_t>(offset + done));
            });
            if (count < 0) fail_with_errno("read", path_);
            if (count == 0) break;
            done += static_cast<std::size_t>(count);
        }
        return done;
    }

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        for (std::size_t done = 0; done < bytes.size();) {
            const ssize_t count = without_interrupts([&] {
                return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                static_cast<off_t>(offset + done));
            });
            if (count < 0) fail_with_errno("write", path_);
            done += static_cast<std::size_t>(count);
        }
    }

    void sync() override {
        if (::fdatasync(descriptor_) != 0) fail_with_errno("sync", path_);
    }

    // Without its waiting flags, this call leaves any write error for `sync` to report.
    void start_sync() override { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

    std::uint64_t size() const override {
        struct stat status{};
        if (::fstat(descriptor_, &status) != 0) fail_with_errno("examine", path_);
        return static_cast<std::uint64_t>(status.st_size);
    }

    int descriptor() const { return descriptor_; }

private:
    int descriptor_;
    std::string path_;
};

std::string parent_of(const std::string& path) {
    const std::size_t slash = path.rfind('/', path.find_last_not_of('/'));
    if (slash == std::string::npos) return ".";
    return path.substr(0, slash == 0 ? 1 : slash);
}

class PosixFileSystem final : public FileSystem {
public:
    std::unique_ptr<File> open(const std::string& path) override {
        return PosixFile::open(path, O_RDONLY);
    }

    std::unique_ptr<File> create(const std::string& path) override {
        return PosixFile::open(path, O_RDWR | O_CREAT | O_TRUNC);
    }

    std::unique_ptr<File> lock(const std::string& path) override {
        auto file = PosixFile::open(path, O_RDWR | O_CREAT);
        if (::flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
        if (errno == EWOULDBLOCK) return nullptr;
        fail_with_errno("lock", path);
    }

    std::optional<std::uint64_t> size(const std::string& path) override {
        struct stat status{};
        if (::stat(path.c_str(), &status) == 0) return static_cast<std::uint64_t>(status.st_size);
        if (errno == ENOENT) return std::nullopt;
        fail_with_errno("examine", path);
    }

    void remove(const std::string& path) override {
        if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_with_errno("remove", path);
    }

    void rename(const std::string& from, const std::string& to) override {
        if (::rename(from.c_str(), to.c_str()) != 0) fail_with_errno("rename", from);
    }

    void resize(const std::string& path, std::uint64_t size) override {
        const auto file = PosixFile::open(path, O_RDWR | O_CREAT);
        const auto end = static_cast<off_t>(size);
        const auto old_end = static_cast<off_t>(file->size());
        int error = 0;
        // Btrfs frees an allocation only when all of it is cut off, so each is kept small.
        for (off_t start = old_end; start < end && (error == 0 || error == EINTR);) {
            const off_t length = std::min(end - start, std::max<off_t>(128U << 10U, start / 32));
            error = ::posix_fallocate(file->descriptor(), start, length);
            if (error == 0) start += length;
        }
        // An allocation that fails may keep what it got.
        if (::ftruncate(file->descriptor(), error == 0 ? end : old_end) != 0)
            fail_with_errno("resize", path);
        errno = error;
        if (error != 0) fail_with_errno("extend", path);
    }

    bool punch_holes(const std::string& path, std::span<const ByteRange> ranges) override {
        const auto file = PosixFile::open(path, O_WRONLY);
        if (!file) return true;
        for (const ByteRange& range : ranges) {
            const int result = without_interrupts([&] {
                return ::fallocate(file->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                   static_cast<off_t>(range.offset),
                                   static_cast<off_t>(range.length));
            });
            if (result != 0 && errno == EOPNOTSUPP) return false;
            if (result != 0) fail_with_errno("free part of", path);
        }
        return true;
    }

    void make_folder(const std::string& path) override {
        if (size(path)) return;
        const std::string parent = parent_of(path);
        if (parent != path) make_folder(parent);
        if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) fail_with_errno("create", path);
        sync_folder(parent);
    }

    std::vector<std::string> list(const std::string& folder) override {
        const auto close = [](DIR* opened) { ::closedir(opened); };
        const std::unique_ptr<DIR, decltype(close)> entries(::opendir(folder.c_str()), close);
        if (!entries && errno == ENOENT) return {};
        if (!entries) fail_with_errno("list", folder);

        std::vector<std::string> names;
        for (errno = 0; const dirent* entry = ::readdir(entries.get()); errno = 0) {
            const std::string_view name = entry->d_name;
            if (name != "." && name != "..") names.emplace_back(name);
        }
        if (errno != 0) fail_with_errno("list", folder);
        return names;
    }

    void sync_folder(const std::string& folder) override {
        const auto opened = PosixFile::open(folder, O_RDONLY | O_DIRECTORY);
        if (!opened || ::fsync(opened->descriptor()) != 0) fail_with_errno("sync", folder);
    }

    DiskSpace space(const std::string& folder) override {
        struct statvfs status{};
        if (::statvfs(folder.c_str(), &status) != 0) fail_with_errno("examine", folder);
        const std::uint64_t unit = status.f_frsize;
        return {.total = status.f_blocks * unit, .free = status.f_bavail * unit};
    }
};

}  // namespace

std::shared_ptr<FileSystem> FileSystem::real() { return std::make_shared<PosixFileSystem>(); }

}  // namespace eindb::storage
