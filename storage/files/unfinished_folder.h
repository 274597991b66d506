#pragma once

#include <memory>
#include <string>

#include "storage/files/file_system.h"

namespace eindb::storage {

/// A data folder that is being filled. Every server refuses it until `finish`, also after a crash.
class UnfinishedFolder {
public:
    /// Throws `conflict` unless `root` is empty or missing.
    explicit UnfinishedFolder(std::string root);
    UnfinishedFolder(const UnfinishedFolder&) = delete;
    UnfinishedFolder& operator=(const UnfinishedFolder&) = delete;
    /// Unless it was finished, leaves `root` as it was found.
    ~UnfinishedFolder();

    /// Where to build the database. It lies inside `root`, which may be a disk of its own.
    std::string draft() const { return root_ + "/.draft"; }
    /// Durably moves the draft, which must be closed, into place.
    void finish();

private:
    std::string format_path() const;

    std::shared_ptr<FileSystem> files_ = FileSystem::real();
    std::string root_;
    bool was_missing_;
    /// The file that names no format yet, locked. Null once the folder is finished.
    std::unique_ptr<File> mark_;
};

}  // namespace eindb::storage
