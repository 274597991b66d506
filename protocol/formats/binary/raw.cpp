#include "protocol/formats/binary/raw.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/plan/plan.h"
#include "core/tensor/blocked.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"

namespace eindb {
namespace {

static_assert(std::endian::native == std::endian::little);

Chunk bytes_of_array(const Array& contiguous) {
    return {{contiguous.data<char>(), contiguous.size_bytes()}, contiguous.owner()};
}

class ElementStream final : public ByteStream {
public:
    explicit ElementStream(const TensorPtr& tensor)
        : length_(byte_count(tensor->dtype(), tensor->shape())), reader_(dense_view(tensor)) {}

    Chunks next() override {
        const std::optional<Array> elements = reader_.next();
        if (!elements) return {};
        return {bytes_of_array(*elements)};
    }
    std::optional<std::uint64_t> length() const override { return length_; }

private:
    std::uint64_t length_;
    RowMajorReader reader_;
};

/// Hands on the blocks of a tensor without copying them.
class BorrowedBlockStream final : public ByteStream {
public:
    explicit BorrowedBlockStream(std::shared_ptr<const BlockedTensor> tensor)
        : tensor_(std::move(tensor)) {
        check_dense_extent(tensor_->shape());
    }

    /// The blocks must follow each other in row-major order. And since they are fetched one at a
    /// time, they should be in the cache.
    static bool suits(const BlockedTensor& tensor) {
        const Shape& shape = tensor.shape();
        const Shape& cell = tensor.grid().cell();
        return stays_cached(byte_count(tensor.dtype(), shape)) &&
               band_cell(shape, cell) == grown_cell(shape, cell, 1);
    }

    Chunks next() override {
        check_job();
        if (next_block_ == tensor_->grid().size()) return {};
        return {bytes_of_array(tensor_->block(next_block_++).contiguous())};
    }
    std::optional<std::uint64_t> length() const override {
        return byte_count(tensor_->dtype(), tensor_->shape());
    }

private:
    std::shared_ptr<const BlockedTensor> tensor_;
    Index next_block_ = 0;
};

/// Makes whole elements little-endian, and each bool 0 or 1.
void normalize_elements(std::string& bytes, DType dtype) {
    const auto width = static_cast<std::ptrdiff_t>(item_size(real_dtype(dtype)));
    if (dtype == DType::boolean) {
        for (char& byte : bytes) byte = static_cast<char>(byte != 0);
        return;
    }
    for (auto part = bytes.begin(); bytes.end() - part >= width; part += width) {
        std::reverse(part, part + width);
    }
}

void check_has_raw_form(DType dtype) {
    if (!is_string(dtype)) return;
    fail(ErrorCode::type_error, "bin cannot hold strings, which have no one size; use npy or json");
}

}  // namespace

Expr read_elements(Input& input, DType dtype, const Shape& shape, ByteOrder order, Stager& stager,
                   std::string_view what) {
    constexpr std::uint64_t step = 256U << 10U;
    const auto total = static_cast<std::uint64_t>(byte_count(dtype, shape));
    const bool is_verbatim = order == ByteOrder::little && dtype != DType::boolean;
    DenseSink sink(dtype, shape, stager);
    std::string copy;
    for (std::uint64_t done = 0; done < total;) {
        std::string_view bytes =
            is_verbatim ? input.take(total - done) : input.peek(std::min(total - done, step));
        if (bytes.empty()) {
            fail(ErrorCode::bad_request, "{} is cut short: {} needs {} bytes, but only {} came",
                 what, to_string(TensorType{dtype, shape}), total, done);
        }
        if (!is_verbatim) {
            input.skip(bytes.size());
            normalize_elements(copy.assign(bytes), dtype);
            bytes = copy;
        }
        sink.write(bytes);
        done += bytes.size();
    }
    return sink.finish();
}

void expect_end(Input& input, std::string_view what) {
    if (!input.at_end()) fail(ErrorCode::bad_request, "there are more bytes after {}", what);
}

StreamPtr element_stream(const TensorPtr& tensor) {
    auto blocked = std::dynamic_pointer_cast<const BlockedTensor>(tensor);
    if (blocked && BorrowedBlockStream::suits(*blocked))
        return std::make_unique<BorrowedBlockStream>(std::move(blocked));
    return std::make_unique<ElementStream>(tensor);
}

std::string to_little_endian(std::uint64_t number, std::size_t width) {
    return {reinterpret_cast<const char*>(&number), width};
}

std::uint64_t from_little_endian(std::string_view bytes) {
    std::uint64_t number = 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
}

Upload read_bin(Input& input, const DecodeOptions& options, Stager& stager) {
    if (!options.dtype || !options.shape) {
        fail(ErrorCode::bad_request, "the bin format needs both dtype= and shape=");
    }
    const TensorType type{*options.dtype, *options.shape};
    check_has_raw_form(type.dtype);
    if (is_time(type.dtype) && unit_of(type.dtype) == TimeUnit::generic) {
        fail(ErrorCode::bad_request, "raw times need a unit, as in dtype={}[s]",
             to_string(type.dtype));
    }
    Upload upload{read_elements(input, type.dtype, type.shape, ByteOrder::little,
                                stager_for(type, options, stager), "the body")};
    expect_end(input, fmt::format("the {} that {} needs", byte_count(type.dtype, type.shape),
                                  to_string(type)));
    return upload;
}

StreamPtr write_bin(const Value& value, const EncodeOptions& /*options*/) {
    const Expr x = value.to_tensor();
    check_has_raw_form(x.dtype());
    return element_stream(plan(x));
}

}  // namespace eindb
