#include "storage/files/folder.h"

#include <algorithm>
#include <charconv>

#include "storage/base/coding.h"

namespace eindb::storage {
namespace {

constexpr std::string_view format_heading = "eindb format ";
constexpr std::string_view reserve_file = "RESERVE";

/// Kept free for the catalog's own small files.
constexpr std::uint64_t headroom_bytes = std::uint64_t{256} << 10U;
/// With more than this free, there is time to notice that the disk is filling.
constexpr std::uint64_t low_disk_bytes = std::uint64_t{4} << 30U;
/// The reserve grows and shrinks by this much at a time.
constexpr std::uint64_t piece_bytes = std::uint64_t{2} << 20U;

std::uint64_t whole_pieces(std::uint64_t bytes) { return bytes - bytes % piece_bytes; }

std::string read_start(const File& file, std::size_t limit) {
    std::string text(limit, '\0');
    text.resize(file.read(0, std::as_writable_bytes(std::span(text))));
    return text;
}

}  // namespace

Folder::Folder(const Options& options)
    : files_(options.file_system ? options.file_system : FileSystem::real()),
      root_(options.folder),
      least_reserve_bytes_(options.reserve_bytes) {
    if (root_.empty()) fail(ErrorCode::bad_request, "the data folder has an empty name");
    files_->make_folder(root_);
    lock_ = files_->lock(path("LOCK"));
    if (!lock_) fail(ErrorCode::busy, "the data folder {} is in use by another server", root_);

    check_format();
    for (const std::string_view name : {segment_folder, spill_folder}) {
        files_->make_folder(path(name));
    }
    reserve_bytes_ = files_->size(path(reserve_file)).value_or(0);
    if (reserve_bytes_ < least_reserve_bytes_) adjust_reserve();
}

void Folder::check_format() {
    const auto file = files_->open(path(format_file));
    if (!file) {
        if (!files_->list(path(segment_folder)).empty()) {
            fail(ErrorCode::corrupt_data, "the data folder {} has segments but no {} file", root_,
                 format_file);
        }
        return;
    }
    const std::string text = read_start(*file, 64);
    if (text == unfinished_text) {
        fail(ErrorCode::bad_request,
             "the restore into {} has not finished; if it was cut off, delete the folder and "
             "restore again",
             root_);
    }
    int format = 0;
    if (text.starts_with(format_heading)) {
        std::from_chars(text.data() + format_heading.size(), text.data() + text.size(), format);
    }
    if (format > current_format) {
        fail(ErrorCode::bad_request,
             "the data folder {} has format {}, which is newer than this server's format {}; "
             "upgrade eindb",
             root_, format, current_format);
    }
    if (format < 1) {
        fail(ErrorCode::corrupt_data, "{} does not name a format of eindb", path(format_file));
    }
    format_ = format;
}

std::string Folder::format_text(int format) {
    return fmt::format("{}{}\n", format_heading, format);
}

void Folder::mark_current() {
    if (format_ == current_format) return;
    const std::string draft = path(format_file) + ".new";
    const auto file = files_->create(draft);
    file->write(0, bytes_of(format_text(current_format)));
    file->sync();
    files_->rename(draft, path(format_file));
    files_->sync_folder(root_);
    format_ = current_format;
}

std::string Folder::witness_text(std::uint64_t commit) {
    const std::string number = Encoder().number(commit).take();
    return Encoder().raw(number).number(checksum(bytes_of(number))).take();
}

std::uint64_t Folder::witnessed_commit() const {
    const auto file = files_->open(path(witness_file));
    const std::string text = file ? read_start(*file, 16) : "";
    if (text.size() < sizeof(std::uint64_t)) return 0;
    const auto commit = Decoder(text).number<std::uint64_t>();
    return text == witness_text(commit) ? commit : 0;
}

void Folder::witness(std::uint64_t commit) {
    try {
        if (!witness_) witness_ = files_->create(path(witness_file));
        witness_->write(0, bytes_of(witness_text(commit)));
    } catch (const Error&) {
        // The commit stands either way. The next one tries a new file.
        witness_.reset();
    }
}

std::uint64_t Folder::usable_bytes() const {
    const std::lock_guard lock(reserve_mutex_);
    return free_bytes() + reserve_bytes_;
}

void Folder::require_space(std::uint64_t bytes) {
    const std::lock_guard lock(reserve_mutex_);
    const std::uint64_t available = free_bytes();
    const std::uint64_t reserve = std::max(wanted_reserve(available), reserve_bytes_);
    const std::uint64_t needed = bytes + headroom_bytes + (reserve - reserve_bytes_);
    if (available < needed) {
        shortage_ = true;
        fail(ErrorCode::disk_full,
             "the disk is full: {} bytes are free, and this write needs {}; delete or prune "
             "tensors, or make room on the disk",
             available, needed);
    }
    resize_reserve(reserve);
}

void Folder::require_space_to_delete(std::uint64_t bytes) {
    const std::uint64_t available = usable_bytes();
    // The log frames each row.
    const std::uint64_t logged = bytes + bytes / 8;
    // A large write that fails would leave no room for a small one, which is always worth trying.
    if (logged > headroom_bytes && logged + headroom_bytes > available) {
        shortage_ = true;
        fail(ErrorCode::disk_full,
             "the disk is too full to record so large a commit: there is room for {} bytes, and it "
             "needs {}; make room on the disk, or commit fewer tensors at a time",
             available, logged + headroom_bytes);
    }
    make_space(logged);
}

void Folder::make_space(std::uint64_t bytes) {
    const std::lock_guard lock(reserve_mutex_);
    while (free_bytes() < bytes + headroom_bytes) {
        if (!give_up_piece()) return;
    }
}

void Folder::write_using_reserve(File& file, std::uint64_t offset,
                                 std::span<const std::byte> bytes) {
    while (true) {
        try {
            return file.write(offset, bytes);
        } catch (const Error& error) {
            const std::lock_guard lock(reserve_mutex_);
            if (error.code() != ErrorCode::disk_full || !give_up_piece()) throw;
        }
    }
}

void Folder::adjust_reserve() {
    const std::lock_guard lock(reserve_mutex_);
    const std::uint64_t free = free_bytes();
    // A piece stays free, since `make_space` may just have given it to a write.
    const std::uint64_t spare = free - std::min(free, piece_bytes + headroom_bytes);
    try {
        resize_reserve(std::min(wanted_reserve(free), reserve_bytes_ + whole_pieces(spare)));
    } catch (const Error& error) {
        // Another program was quicker, or a quota stands in the way.
        if (error.code() != ErrorCode::disk_full) throw;
    }
}

std::uint64_t Folder::wanted_reserve(std::uint64_t free) const {
    const bool is_low = free + reserve_bytes_ < low_disk_bytes;
    return least_reserve_bytes_ + (is_low ? whole_pieces(compaction_bytes_) : 0);
}

bool Folder::give_up_piece() {
    shortage_ = true;
    // Someone who is short of room may have removed the file.
    reserve_bytes_ = files_->size(path(reserve_file)).value_or(0);
    if (reserve_bytes_ == 0) return false;
    resize_reserve(reserve_bytes_ - std::min(reserve_bytes_, piece_bytes));
    return true;
}

void Folder::resize_reserve(std::uint64_t bytes) {
    if (bytes == reserve_bytes_) return;
    files_->resize(path(reserve_file), bytes);
    reserve_bytes_ = bytes;
}

}  // namespace eindb::storage
