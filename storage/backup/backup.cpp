#include "storage/backup/backup.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "storage/backup/checkpoint.h"
#include "storage/base/coding.h"

namespace eindb::storage {
namespace {

constexpr std::size_t backup_piece_bytes = std::size_t{1} << 20U;

void read_piece(const LiveFile& source, std::uint64_t offset, std::span<std::byte> piece) {
    if (source.file->read(offset, piece) < piece.size())
        throw Corruption(source.name + " is cut short");
}

/// Puts zeros, which fail their checksums, in the place of the pages that the disk cannot read.
void salvage_piece(const LiveFile& source, std::uint64_t offset, std::span<std::byte> piece) {
    for (std::size_t done = 0; done < piece.size(); done += Segments::disk_page_bytes) {
        const auto page =
            piece.subspan(done, std::min(Segments::disk_page_bytes, piece.size() - done));
        try {
            read_piece(source, offset + done, page);
        } catch (const Error&) {
            std::ranges::fill(page, std::byte{0});
        }
    }
}

class TarStream final : public Backup {
public:
    TarStream(Folder& folder, Checkpoint checkpoint)
        : folder_(folder),
          files_(std::move(checkpoint.files)),
          damage_(std::move(checkpoint.damage)) {
        check(archive_write_set_format_pax_restricted(archive_.get()));
        check(archive_write_set_bytes_per_block(archive_.get(), 0));
        check(archive_write_open(archive_.get(), &output_, nullptr, collect, nullptr));
    }

    const std::vector<std::string>& damage() const override { return damage_; }

    std::span<const std::byte> next() override {
        output_.clear();
        while (archive_ && output_.size() < backup_piece_bytes) {
            if (current_ < files_.size()) {
                advance(files_[current_]);
            } else {
                check(archive_write_close(archive_.get()));
                archive_write_free(archive_.release());
            }
        }
        return bytes_of(output_);
    }

private:
    static la_ssize_t collect(archive*, void* output, const void* bytes, std::size_t size) {
        static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), size);
        return static_cast<la_ssize_t>(size);
    }

    /// Failing keeps an unfinished archive from padding its last file to the full size. Freeing
    /// does not close a failed one, and only closing releases its buffer.
    static void abandon(archive* writer) {
        archive_write_fail(writer);
        archive_write_close(writer);
        archive_write_free(writer);
    }

    void advance(LiveFile& source) {
        if (offset_ == 0) begin(source);
        piece_ = source.text;
        if (source.file) {
            piece_.resize(std::min<std::uint64_t>(backup_piece_bytes, source.size - offset_));
            const auto read = damage_.empty() ? read_piece : salvage_piece;
            read(source, offset_, std::as_writable_bytes(std::span(piece_)));
        }
        check(archive_write_data(archive_.get(), piece_.data(), piece_.size()));
        offset_ += piece_.size();
        if (offset_ < source.size) return;
        source = {};
        offset_ = 0;
        ++current_;
    }

    void begin(LiveFile& source) {
        if (!source.file && source.text.empty()) {
            source.file = folder_.files().open(folder_.path(source.name));
            if (!source.file) throw Corruption(source.name + " is missing");
        }
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
            archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(entry.get(), source.name.c_str());
        archive_entry_set_filetype(entry.get(), AE_IFREG);
        archive_entry_set_perm(entry.get(), 0644);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(source.size));
        archive_entry_set_mtime(entry.get(), started_, 0);
        check(archive_write_header(archive_.get(), entry.get()));
    }

    void check(la_ssize_t status) const {
        if (status >= ARCHIVE_OK) return;
        const char* reason = archive_error_string(archive_.get());
        fail(ErrorCode::internal, "cannot write the backup: {}", reason != nullptr ? reason : "");
    }

    Folder& folder_;
    std::vector<LiveFile> files_;
    std::vector<std::string> damage_;
    std::time_t started_ = std::time(nullptr);

    std::string output_;
    std::string piece_;
    std::unique_ptr<archive, decltype(&abandon)> archive_{archive_write_new(), abandon};
    std::size_t current_ = 0;
    std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Backup> start_backup(Store& store) {
    return std::make_unique<TarStream>(store.folder, Checkpoint::take(store));
}

}  // namespace eindb::storage
