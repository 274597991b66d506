#include "protocol/formats/binary/zip.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <exception>
#include <utility>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "protocol/formats/binary/raw.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/unicode.h"

namespace eindb {
namespace {

/// libarchive takes the encoding of names from the thread's locale.
class Utf8Locale {
public:
    Utf8Locale() {
        static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        previous_ = uselocale(utf8);
    }
    ~Utf8Locale() { uselocale(previous_); }
    Utf8Locale(const Utf8Locale&) = delete;
    Utf8Locale& operator=(const Utf8Locale&) = delete;

private:
    locale_t previous_;
};

using ArchivePtr = std::unique_ptr<archive, int (*)(archive*)>;

std::string_view last_fault(const ArchivePtr& handle) {
    const char* message = archive_error_string(handle.get());
    return message != nullptr ? message : "it cannot be parsed";
}

// libarchive neither reads nor writes an archive's comment. That follows a closing record, whose
// last field is its length.
constexpr std::size_t comment_length_bytes = 2;

std::string comment_in(const Spool& spool) {
    constexpr std::size_t record_bytes = 22;
    const Index size = std::min<Index>(spool.size(), record_bytes + UINT16_MAX);
    const std::string tail = spool.copy(spool.size() - size, size);
    const std::size_t record = tail.rfind("PK\x05\x06");
    if (record == std::string::npos || record + record_bytes > tail.size()) return "";
    std::string comment = tail.substr(record + record_bytes);
    const std::string length =
        tail.substr(record + record_bytes - comment_length_bytes, comment_length_bytes);
    return from_little_endian(length) == comment.size() ? comment : "";
}

class LibarchiveReader final : public ZipReader {
public:
    explicit LibarchiveReader(Spool& spool) : spool_(&spool), comment_(comment_in(spool)) {
        const Utf8Locale locale;
        spool.seek(0);
        archive_read_support_format_zip_seekable(handle_.get());
        archive_read_set_seek_callback(handle_.get(), on_seek);
        if (archive_read_open(handle_.get(), this, nullptr, on_read, nullptr) != ARCHIVE_OK) {
            if (failure_) std::rethrow_exception(failure_);
            fail(ErrorCode::bad_request, "the npz file is cut short, or is not a zip archive");
        }
    }

    std::optional<std::string> next_file() override {
        const Utf8Locale locale;
        archive_entry* entry = nullptr;
        while (check(archive_read_next_header(handle_.get(), &entry))) {
            const char* name = archive_entry_pathname(entry);
            at_end_ = false;
            if (archive_entry_filetype(entry) == AE_IFDIR) continue;
            return name_as_written().value_or(name != nullptr ? name : "");
        }
        return std::nullopt;
    }

    const std::string& comment() const override { return comment_; }

    std::string_view next() override {
        const void* block = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        while (!at_end_ && size == 0) {
            at_end_ = !check(archive_read_data_block(handle_.get(), &block, &size, &offset));
        }
        return at_end_ ? std::string_view()
                       : std::string_view(static_cast<const char*>(block), size);
    }

private:
    /// libarchive composes accents and turns backslashes, which would rename tensors. The exact
    /// name is in the file's local header, which ends where reading has just stopped.
    std::optional<std::string> name_as_written() const {
        constexpr std::string_view signature = "PK\x03\x04";
        constexpr std::size_t fixed_part = 30;
        const Index end =
            std::clamp<Index>(archive_filter_bytes(handle_.get(), 0), 0, spool_->size());
        const Index start = std::max<Index>(end - 1024, 0);
        const std::string before = spool_->copy(start, end - start);
        const std::size_t header = before.rfind(signature);
        if (header == std::string::npos || header + fixed_part > before.size()) return std::nullopt;
        const std::size_t name_length = from_little_endian(before.substr(header + 26, 2));
        const std::size_t extra_length = from_little_endian(before.substr(header + 28, 2));
        if (header + fixed_part + name_length + extra_length != before.size()) return std::nullopt;
        return before.substr(header + fixed_part, name_length);
    }

    /// False at the end.
    bool check(int status) const {
        if (failure_) std::rethrow_exception(failure_);
        if (status != ARCHIVE_OK && status != ARCHIVE_EOF) {
            fail(ErrorCode::bad_request, "the npz file is damaged: {}",
                 to_utf8(last_fault(handle_)));
        }
        return status == ARCHIVE_OK;
    }

    static la_ssize_t on_read(archive* /*handle*/, void* self, const void** block) {
        auto& reader = *static_cast<LibarchiveReader*>(self);
        try {
            const std::string_view piece = reader.spool_->next();
            *block = piece.data();
            return std::ssize(piece);
        } catch (...) {
            reader.failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }

    static la_int64_t on_seek(archive* /*handle*/, void* self, la_int64_t offset, int whence) {
        const auto& reader = *static_cast<LibarchiveReader*>(self);
        Spool& spool = *reader.spool_;
        // libarchive seeks the closing record only in the last 16 KiB, so the comment is hidden.
        const Index origin = whence == SEEK_SET   ? 0
                             : whence == SEEK_CUR ? spool.position()
                                                  : spool.size() - std::ssize(reader.comment_);
        spool.seek(origin + std::clamp<Index>(offset, -origin, spool.size() - origin));
        return spool.position();
    }

    Spool* spool_;
    std::string comment_;
    std::exception_ptr failure_;
    ArchivePtr handle_{archive_read_new(), archive_read_free};
    bool at_end_ = true;
};

class ZipStream final : public ByteStream {
public:
    ZipStream(std::vector<ZipFile> files, std::string comment)
        : files_(std::move(files)), comment_(std::move(comment)) {
        check(archive_write_set_format_zip(handle_.get()));
        check(archive_write_zip_set_compression_store(handle_.get()));
        // Without blocking, content reaches `on_write` where it lies, and need not be copied.
        check(archive_write_set_bytes_per_block(handle_.get(), 0));
        check(archive_write_open(handle_.get(), this, nullptr, on_write, nullptr));
    }

    Chunks next() override {
        while (written_.empty() && current_ <= files_.size()) advance();
        return std::exchange(written_, {});
    }

private:
    void advance() {
        if (current_ == files_.size()) {
            check(archive_write_close(handle_.get()));
            framing_.resize(framing_.size() - comment_length_bytes);
            framing_ += to_little_endian(comment_.size(), comment_length_bytes) + comment_;
            flush_framing();
            ++current_;
            return;
        }
        ZipFile& file = files_[current_];
        if (!std::exchange(started_, true)) write_header(file);
        const Chunks chunks = file.content->next();
        for (const Chunk& chunk : chunks) {
            lent_ = chunk;
            check(archive_write_data(handle_.get(), chunk.bytes.data(), chunk.bytes.size()));
        }
        lent_ = {};
        if (!chunks.empty()) return;
        file.content.reset();
        started_ = false;
        ++current_;
    }

    void write_header(const ZipFile& file) {
        const Utf8Locale locale;
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                             archive_entry_free);
        archive_entry_set_pathname(entry.get(), file.name.c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.length));
        check(archive_write_header(handle_.get(), entry.get()));
    }

    void check(la_ssize_t status) const {
        if (status < ARCHIVE_OK)
            fail(ErrorCode::internal, "cannot write a zip: {}", last_fault(handle_));
    }

    void flush_framing() {
        if (!framing_.empty()) written_.push_back(Chunk::of(std::exchange(framing_, {})));
    }

    static la_ssize_t on_write(archive* /*handle*/, void* self, const void* block,
                               std::size_t size) {
        auto& stream = *static_cast<ZipStream*>(self);
        if (block == stream.lent_.bytes.data() && size == stream.lent_.bytes.size()) {
            stream.flush_framing();
            stream.written_.push_back(stream.lent_);
        } else {
            stream.framing_.append(static_cast<const char*>(block), size);
        }
        return static_cast<la_ssize_t>(size);
    }

    std::vector<ZipFile> files_;
    std::string comment_;
    std::size_t current_ = 0;
    bool started_ = false;
    Chunk lent_;
    std::string framing_;
    Chunks written_;
    // Last, because freeing it may still write.
    ArchivePtr handle_{archive_write_new(), archive_write_free};
};

}  // namespace

std::unique_ptr<ZipReader> ZipReader::open(Spool& archive) {
    return std::make_unique<LibarchiveReader>(archive);
}

StreamPtr zip_stream(std::vector<ZipFile> files, std::string comment) {
    for (const ZipFile& file : files) {
        if (file.name.size() > UINT16_MAX || file.name.find('\0') != std::string::npos ||
            !is_utf8(file.name)) {
            fail(ErrorCode::bad_request, "a zip archive cannot hold the name {}",
                 excerpt(file.name));
        }
    }
    return std::make_unique<ZipStream>(std::move(files), std::move(comment));
}

}  // namespace eindb
