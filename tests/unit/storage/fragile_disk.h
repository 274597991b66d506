#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/files/file_system.h"

namespace eindb::test {

/// A disk in memory that can fail a chosen call and lose power. It must outlive its open files.
///
/// At a power cut, each write since its file's last sync is kept, dropped, cut short or garbled,
/// and each folder keeps only some first part of its unsynced changes. A failed sync leaves its
/// writes readable, but they never reach the disk.
class FragileDisk final : public storage::FileSystem {
public:
    enum class Fault : std::uint8_t {
        power_cut,  ///< That call and all after it fail.
        io_error,   ///< That call fails.
        no_space,   ///< From that call on, a few writes and creations fail.
    };

    /// Counts the calls that change something, from 0.
    void fail_at(std::uint64_t call, Fault fault);
    std::uint64_t calls() const;

    /// From now on it says that it is nearly full, though it still takes every write.
    void become_tight() { is_tight_ = true; }
    std::uint64_t bytes_punched() const { return bytes_punched_; }

    /// What a restart would find if the power went now.
    std::shared_ptr<FragileDisk> after_power_cut(std::uint64_t seed) const;

    /// The size of all files whose path starts with `prefix`.
    std::uint64_t bytes(const std::string& prefix = "") const;
    std::uint64_t bytes_written() const;
    std::uint64_t reads() const;

    std::unique_ptr<storage::File> open(const std::string& path) override;
    std::unique_ptr<storage::File> create(const std::string& path) override;
    std::unique_ptr<storage::File> lock(const std::string& path) override { return create(path); }
    std::optional<std::uint64_t> size(const std::string& path) override;
    void remove(const std::string& path) override;
    void rename(const std::string& from, const std::string& to) override;
    void resize(const std::string& path, std::uint64_t size) override;
    bool punch_holes(const std::string& path, std::span<const storage::ByteRange> ranges) override;
    void make_folder(const std::string&) override {}
    std::vector<std::string> list(const std::string& folder) override;
    void sync_folder(const std::string& folder) override;
    storage::DiskSpace space(const std::string&) override;

private:
    class Handle;
    struct Contents;
    using Names = std::map<std::string, std::shared_ptr<Contents>>;

    /// Counts a call, and throws if it is to fail.
    void step(bool takes_space);
    void change_names(const Names& change);

    mutable std::mutex mutex_;
    Names names_;
    Names synced_names_;
    /// By folder. Each change is atomic, and a null file removes its name.
    std::map<std::string, std::vector<Names>> unsynced_names_;

    std::uint64_t calls_ = 0;
    std::uint64_t failing_call_ = UINT64_MAX;
    Fault fault_ = Fault::io_error;
    std::uint64_t bytes_written_ = 0;
    std::uint64_t reads_ = 0;
    std::atomic<bool> is_tight_ = false;
    std::atomic<std::uint64_t> bytes_punched_ = 0;
};

}  // namespace eindb::test
