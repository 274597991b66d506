#include "storage/files/folder.h"

#include <charconv>

#include "storage/base/coding.h"

namespace eindb::storage {
namespace {

constexpr std::string_view format_heading = "eindb format ";

std::string read_start(const File& file, std::size_t limit) {
    std::string text(limit, '\0');
    text.resize(file.read(0, std::as_writable_bytes(std::span(text))));
    return text;
}

}  // namespace

Folder::Folder(const Options& options)
    : files_(options.file_system ? options.file_system : FileSystem::real()),
      root_(options.folder) {
    if (root_.empty()) fail(ErrorCode::bad_request, "the data folder has an empty name");
    files_->make_folder(root_);
    lock_ = files_->lock(path("LOCK"));
    if (!lock_) fail(ErrorCode::busy, "the data folder {} is in use by another server", root_);

    check_format();
    for (const std::string_view name : {segment_folder, spill_folder}) {
        files_->make_folder(path(name));
    }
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

}  // namespace eindb::storage
