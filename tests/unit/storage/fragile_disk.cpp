#include "tests/unit/storage/fragile_disk.h"

#include <algorithm>
#include <random>
#include <utility>

#include "storage/base/coding.h"

namespace eindb::test {
namespace {

void overwrite(std::string& file, std::uint64_t offset, std::string_view bytes) {
    file.resize(std::max<std::size_t>(file.size(), offset + bytes.size()));
    file.replace(offset, bytes.size(), bytes);
}

template <class Names>
void apply_names(const Names& change, Names& names) {
    for (const auto& [path, file] : change) {
        names.erase(path);
        if (file) names[path] = file;
    }
}

std::string as_folder(const std::string& path) { return path.ends_with('/') ? path : path + '/'; }

}  // namespace

struct FragileDisk::Contents {
    std::string visible;
    std::string synced;
    std::vector<std::pair<std::uint64_t, std::string>> unsynced;

    std::string survivor(std::mt19937_64& random) const {
        std::string bytes = synced;
        for (auto [offset, written] : unsynced) {
            const std::size_t place = random() % (written.size() + 1);
            switch (random() % 8) {
                case 0: continue;
                case 1: written.resize(place); break;
                case 2:
                    written.replace(place, std::string::npos, written.size() - place, '?');
                    break;
                default: break;
            }
            overwrite(bytes, offset, written);
        }
        return bytes;
    }
};

class FragileDisk::Handle final : public storage::File {
public:
    Handle(FragileDisk& disk, std::shared_ptr<Contents> file)
        : disk_(disk), file_(std::move(file)) {}

    std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const override {
        const std::lock_guard lock(disk_.mutex_);
        ++disk_.reads_;
        if (offset >= file_->visible.size()) return 0;
        return file_->visible.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
    }

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        const std::lock_guard lock(disk_.mutex_);
        try {
            disk_.step(true);
        } catch (const Error&) {
            store(offset, bytes.first(bytes.size() / 2));
            throw;
        }
        store(offset, bytes);
    }

    void sync() override {
        const std::lock_guard lock(disk_.mutex_);
        try {
            disk_.step(false);
        } catch (const Error&) {
            if (disk_.fault_ != Fault::power_cut) file_->unsynced.clear();
            throw;
        }
        for (const auto& [offset, bytes] : file_->unsynced) overwrite(file_->synced, offset, bytes);
        file_->unsynced.clear();
    }

    std::uint64_t size() const override {
        const std::lock_guard lock(disk_.mutex_);
        return file_->visible.size();
    }

private:
    void store(std::uint64_t offset, std::span<const std::byte> bytes) {
        overwrite(file_->visible, offset, storage::text_of(bytes));
        file_->unsynced.emplace_back(offset, storage::text_of(bytes));
        disk_.bytes_written_ += bytes.size();
    }

    FragileDisk& disk_;
    std::shared_ptr<Contents> file_;
};

void FragileDisk::fail_at(std::uint64_t call, Fault fault) {
    const std::lock_guard lock(mutex_);
    failing_call_ = call;
    fault_ = fault;
}

void FragileDisk::step(bool takes_space) {
    const std::uint64_t call = calls_++;
    if (call < failing_call_) return;
    if (fault_ == Fault::no_space) {
        if (takes_space && call - failing_call_ < 12) fail(ErrorCode::disk_full, "no space");
    } else if (fault_ == Fault::power_cut || call == failing_call_) {
        fail(ErrorCode::internal, "input/output error");
    }
}

std::shared_ptr<FragileDisk> FragileDisk::after_power_cut(std::uint64_t seed) const {
    const std::lock_guard lock(mutex_);
    std::mt19937_64 random(seed);
    Names names = synced_names_;
    for (const auto& [folder, changes] : unsynced_names_) {
        const std::size_t kept = random() % (changes.size() + 1);
        for (std::size_t i = 0; i < kept; ++i) apply_names(changes[i], names);
    }
    for (auto& [path, file] : names) {
        const std::string bytes = file->survivor(random);
        file = std::make_shared<Contents>(Contents{bytes, bytes, {}});
    }
    auto disk = std::make_shared<FragileDisk>();
    disk->names_ = disk->synced_names_ = names;
    return disk;
}

std::uint64_t FragileDisk::calls() const {
    const std::lock_guard lock(mutex_);
    return calls_;
}

std::uint64_t FragileDisk::bytes(const std::string& prefix) const {
    const std::lock_guard lock(mutex_);
    std::uint64_t total = 0;
    for (const auto& [path, file] : names_)
        total += path.starts_with(prefix) ? file->visible.size() : 0;
    return total;
}

std::uint64_t FragileDisk::bytes_written() const {
    const std::lock_guard lock(mutex_);
    return bytes_written_;
}

std::uint64_t FragileDisk::reads() const {
    const std::lock_guard lock(mutex_);
    return reads_;
}

std::unique_ptr<storage::File> FragileDisk::open(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return names_.contains(path) ? std::make_unique<Handle>(*this, names_[path]) : nullptr;
}

std::unique_ptr<storage::File> FragileDisk::create(const std::string& path) {
    const std::lock_guard lock(mutex_);
    step(true);
    change_names({{path, std::make_shared<Contents>()}});
    return std::make_unique<Handle>(*this, names_[path]);
}

std::optional<std::uint64_t> FragileDisk::size(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return names_.contains(path) ? std::optional(names_[path]->visible.size()) : std::nullopt;
}

void FragileDisk::remove(const std::string& path) {
    const std::lock_guard lock(mutex_);
    step(false);
    change_names({{path, nullptr}});
}

void FragileDisk::rename(const std::string& from, const std::string& to) {
    const std::lock_guard lock(mutex_);
    step(false);
    if (!names_.contains(from)) fail(ErrorCode::internal, "no such file");
    change_names({{from, nullptr}, {to, names_[from]}});
}

void FragileDisk::resize(const std::string& path, std::uint64_t size) {
    std::vector<std::byte> bytes(size);
    if (const auto old = open(path)) old->read(0, bytes);
    create(path)->write(0, bytes);
}

bool FragileDisk::punch_holes(const std::string& path, std::span<const storage::ByteRange> ranges) {
    // As a write of zeros, a hole may be lost, torn or garbled like any other.
    for (const auto& [offset, length] : ranges) {
        open(path)->write(offset, std::vector<std::byte>(length));
        bytes_punched_ += length;
    }
    return true;
}

storage::DiskSpace FragileDisk::space(const std::string&) {
    constexpr std::uint64_t tebibyte = std::uint64_t{1} << 40U;
    return {.total = tebibyte, .free = is_tight_ ? tebibyte / 1024 : tebibyte};
}

void FragileDisk::change_names(const Names& change) {
    apply_names(change, names_);
    const std::string& path = change.begin()->first;
    unsynced_names_[path.substr(0, path.rfind('/') + 1)].push_back(change);
}

std::vector<std::string> FragileDisk::list(const std::string& folder) {
    const std::lock_guard lock(mutex_);
    const std::string prefix = as_folder(folder);
    std::vector<std::string> found;
    for (const auto& [path, file] : names_) {
        if (path.starts_with(prefix)) found.push_back(path.substr(prefix.size()));
    }
    return found;
}

void FragileDisk::sync_folder(const std::string& folder) {
    const std::lock_guard lock(mutex_);
    step(false);
    for (const Names& change : std::exchange(unsynced_names_[as_folder(folder)], {})) {
        apply_names(change, synced_names_);
    }
}

}  // namespace eindb::test
