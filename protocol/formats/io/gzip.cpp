#include "protocol/formats/io/gzip.h"

#include <zlib.h>

#include <string>

#include "core/base/error.h"
#include "protocol/formats/io/input.h"

namespace eindb {
namespace {

class GzipSource final : public ByteSource {
public:
    explicit GzipSource(ByteSource& source) : input_(source), inflated_(step, '\0') {
        constexpr int gzip_wrapper = 16;
        ensure(inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) == Z_OK, "zlib starts");
    }
    ~GzipSource() override { inflateEnd(&stream_); }
    GzipSource(const GzipSource&) = delete;
    GzipSource& operator=(const GzipSource&) = delete;

    std::string_view next() override {
        stream_.next_out = reinterpret_cast<Bytef*>(inflated_.data());
        stream_.avail_out = step;
        while (stream_.avail_out == step && refill()) inflate_some();
        return {inflated_.data(), step - stream_.avail_out};
    }

private:
    static constexpr uInt step = 256U << 10U;

    /// False once the last member has ended.
    bool refill() {
        if (stream_.avail_in > 0) return true;
        const std::string_view packed = input_.take(step);
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
        stream_.avail_in = static_cast<uInt>(packed.size());
        return !packed.empty() || inside_member_;
    }

    void inflate_some() {
        const int status = inflate(&stream_, Z_NO_FLUSH);
        inside_member_ = status != Z_STREAM_END;
        if (status == Z_STREAM_END) {
            inflateReset(&stream_);
        } else if (status == Z_BUF_ERROR) {
            fail(ErrorCode::bad_request, "the gzip file is cut short");
        } else if (status != Z_OK) {
            fail(ErrorCode::bad_request, "the gzip file is damaged: {}",
                 stream_.msg != nullptr ? stream_.msg : zError(status));
        }
    }

    Input input_;
    std::string inflated_;
    z_stream stream_{};
    bool inside_member_ = true;
};

}  // namespace

std::unique_ptr<ByteSource> gunzip(ByteSource& source) {
    return std::make_unique<GzipSource>(source);
}

}  // namespace eindb
