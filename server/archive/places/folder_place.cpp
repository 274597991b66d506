#include "server/archive/places/folder_place.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <utility>

#include "storage/base/coding.h"
#include "storage/base/crypto.h"
#include "storage/files/file_system.h"

namespace eindb::server::archive {
namespace {

constexpr std::string_view draft_ending = ".eindb-draft";

template <class Action>
auto reporting_as_place(Action action) {
    try {
        return action();
    } catch (const Error& error) {
        throw PlaceFailure(error.what());
    }
}

class FolderPlace final : public Place {
public:
    explicit FolderPlace(std::string root) : root_(std::move(root)) {}

    const std::string& location() const override { return root_; }

    bool create(const std::string& name, std::string_view bytes) override {
        return reporting_as_place([&] {
            const std::string folder = std::filesystem::path(path(name)).parent_path();
            files_->make_folder(folder);
            remove_old_drafts();

            const Draft draft{path(storage::random_id() + std::string(draft_ending))};
            const auto file = files_->create(draft.path);
            file->write(0, storage::bytes_of(bytes));
            file->sync();
            // Unlike a rename, a link fails if the name is taken.
            std::error_code failure;
            std::filesystem::create_hard_link(draft.path, path(name), failure);
            if (failure && failure != std::errc::file_exists) {
                fail(ErrorCode::internal, "cannot link {}: {}", path(name), failure.message());
            }
            files_->sync_folder(folder);
            return !failure;
        });
    }

    std::optional<std::string> read(const std::string& name, std::size_t limit) override {
        return reporting_as_place([&]() -> std::optional<std::string> {
            const auto file = files_->open(path(name));
            if (!file) return std::nullopt;
            std::string bytes(std::min<std::uint64_t>(file->size(), limit), '\0');
            bytes.resize(file->read(0, std::as_writable_bytes(std::span(bytes))));
            return bytes;
        });
    }

    std::vector<ListedObject> list(const std::string& folder) override {
        return reporting_as_place([&] {
            std::vector<ListedObject> objects;
            for (const std::string& entry : files_->list(path(folder))) {
                const std::string name = fmt::format("{}/{}", folder, entry);
                if (const auto size = files_->size(path(name))) objects.push_back({name, *size});
            }
            return objects;
        });
    }

    void remove(const std::string& name) override {
        reporting_as_place([&] { files_->remove(path(name)); });
    }

private:
    struct Draft {
        std::string path;

        ~Draft() {
            std::error_code ignored;
            std::filesystem::remove(path, ignored);
        }
    };

    std::string path(const std::string& name) const { return root_ + "/" + name; }

    /// Those that a crash left. If one is another server's, that server only has to write it again.
    void remove_old_drafts() {
        const std::lock_guard lock(mutex_);
        if (has_removed_drafts_) return;
        for (const std::string& name : files_->list(root_)) {
            if (name.ends_with(draft_ending)) files_->remove(path(name));
        }
        has_removed_drafts_ = true;
    }

    std::shared_ptr<storage::FileSystem> files_ = storage::FileSystem::real();
    std::string root_;
    std::mutex mutex_;
    bool has_removed_drafts_ = false;
};

}  // namespace

std::unique_ptr<Place> open_folder_place(std::string root) {
    return std::make_unique<FolderPlace>(std::move(root));
}

}  // namespace eindb::server::archive
