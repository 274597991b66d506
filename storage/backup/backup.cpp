#include "storage/backup/backup.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "storage/base/coding.h"
#include "storage/commit/store.h"

namespace eindb::storage {
namespace {

constexpr std::size_t backup_piece_bytes = std::size_t{1} << 20U;

/// The catalog is fixed between two commits. The segments that it names were synced before, and
/// only ever grow, so each can be copied when its turn comes.
std::vector<LiveFile> list_files(Store& store) {
    std::vector<LiveFile> images;
    const auto add_text = [&](std::string_view name, const std::string& text) {
        images.push_back({.name = std::string(name), .size = text.size(), .text = text});
    };
    store.committer.between_commits([&] {
        images = store.rows.live_files();
        add_text(Folder::witness_file, Folder::witness_text(store.timeline.last_commit()));
    });
    FileSystem& files = store.folder.files();
    for (const std::string& name : files.list(store.folder.path(Folder::segment_folder))) {
        const std::string relative = fmt::format("{}/{}", Folder::segment_folder, name);
        images.push_back(
            {.name = relative, .size = files.size(store.folder.path(relative)).value_or(0)});
    }
    // This comes last, so that what a broken download unpacks to is refused.
    add_text(Folder::format_file, Folder::format_text());
    return images;
}

class TarStream final : public Backup {
public:
    TarStream(Store& store, std::shared_ptr<void> freeze)
        : folder_(store.folder), freeze_(std::move(freeze)), images_(list_files(store)) {
        check(archive_write_set_format_pax_restricted(archive_.get()));
        check(archive_write_set_bytes_per_block(archive_.get(), 0));
        check(archive_write_open(archive_.get(), &output_, nullptr, collect, nullptr));
    }

    std::span<const std::byte> next() override {
        output_.clear();
        while (archive_ && output_.size() < backup_piece_bytes) {
            if (current_ < images_.size()) {
                advance(images_[current_]);
            } else {
                check(archive_write_close(archive_.get()));
                archive_.reset();
            }
        }
        return bytes_of(output_);
    }

private:
    static la_ssize_t collect(archive*, void* output, const void* bytes, std::size_t size) {
        static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), size);
        return static_cast<la_ssize_t>(size);
    }

    /// An unfinished archive would otherwise pad its last file to the full size.
    static void abandon(archive* writer) {
        archive_write_fail(writer);
        archive_write_free(writer);
    }

    void advance(LiveFile& image) {
        if (offset_ == 0) begin(image);
        piece_ = image.text;
        if (image.file) {
            piece_.resize(std::min<std::uint64_t>(backup_piece_bytes, image.size - offset_));
            if (image.file->read(offset_, std::as_writable_bytes(std::span(piece_))) <
                piece_.size()) {
                throw Corruption(image.name + " is cut short");
            }
        }
        check(archive_write_data(archive_.get(), piece_.data(), piece_.size()));
        offset_ += piece_.size();
        if (offset_ < image.size) return;
        image.file.reset();
        offset_ = 0;
        ++current_;
    }

    void begin(LiveFile& image) {
        if (!image.file && image.text.empty()) {
            image.file = folder_.files().open(folder_.path(image.name));
            if (!image.file) throw Corruption(image.name + " is missing");
        }
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
            archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(entry.get(), image.name.c_str());
        archive_entry_set_filetype(entry.get(), AE_IFREG);
        archive_entry_set_perm(entry.get(), 0644);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(image.size));
        archive_entry_set_mtime(entry.get(), started_, 0);
        check(archive_write_header(archive_.get(), entry.get()));
    }

    void check(la_ssize_t status) const {
        if (status >= ARCHIVE_OK) return;
        const char* reason = archive_error_string(archive_.get());
        fail(ErrorCode::internal, "cannot write the backup: {}", reason != nullptr ? reason : "");
    }

    Folder& folder_;
    std::shared_ptr<void> freeze_;
    std::vector<LiveFile> images_;
    std::time_t started_ = std::time(nullptr);

    std::string output_;
    std::string piece_;
    std::unique_ptr<archive, decltype(&abandon)> archive_{archive_write_new(), abandon};
    std::size_t current_ = 0;
    std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Backup> start_backup(Store& store, std::shared_ptr<void> freeze) {
    return std::make_unique<TarStream>(store, std::move(freeze));
}

}  // namespace eindb::storage
