#include "storage/files/unfinished_folder.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "storage/base/coding.h"
#include "storage/files/folder.h"

namespace eindb::storage {

UnfinishedFolder::UnfinishedFolder(std::string root)
    : root_(std::move(root)), was_missing_(!files_->size(root_)) {
    if (root_.empty()) fail(ErrorCode::bad_request, "the data folder has an empty name");
    const auto refuse = [&] {
        fail(ErrorCode::conflict, "{} is not empty; name a new folder, or empty this one", root_);
    };
    for (const std::string& name : files_->list(root_)) {
        // A newly made file system has this.
        if (name != "lost+found") refuse();
    }
    files_->make_folder(root_);
    mark_ = files_->lock(format_path());
    if (!mark_ || mark_->size() > 0) refuse();
    mark_->write(0, bytes_of(Folder::unfinished_text));
    mark_->sync();
    files_->sync_folder(root_);
}

UnfinishedFolder::~UnfinishedFolder() {
    if (!mark_) return;
    std::error_code failure;
    // The mark stays on whatever else does.
    if (std::filesystem::remove_all(draft(), failure); failure) return;
    std::filesystem::remove(format_path(), failure);
    if (was_missing_) std::filesystem::remove(root_, failure);
}

void UnfinishedFolder::finish() {
    // From here on, a failure leaves the mark.
    const std::unique_ptr<File> mark = std::move(mark_);
    const auto move_up = [&](std::string_view name) {
        files_->rename(fmt::format("{}/{}", draft(), name), fmt::format("{}/{}", root_, name));
        files_->sync_folder(root_);
    };
    for (const std::string& name : files_->list(draft())) {
        if (name != Folder::format_file) move_up(name);
    }
    move_up(Folder::format_file);
    std::filesystem::remove(draft());
}

std::string UnfinishedFolder::format_path() const {
    return fmt::format("{}/{}", root_, Folder::format_file);
}

}  // namespace eindb::storage
