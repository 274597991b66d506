#include "core/tensor/block_cutter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/tensor/blocked.h"

namespace eindb {
namespace {

Grid first_band(DType dtype, Shape shape) {
    if (shape.empty()) return block_grid(dtype, shape);
    shape[0] = 1;
    Shape cell = block_grid(dtype, shape).cell();
    shape[0] = cell[0];
    return {std::move(shape), std::move(cell)};
}

}  // namespace

BlockCutter::BlockCutter(DType dtype, const Shape& shape, Index blocks_at_once)
    : dtype_(dtype),
      stated_rows_(shape.empty() ? 0 : shape[0]),
      band_(first_band(dtype, shape)),
      blocks_at_once_(blocks_at_once) {}

std::size_t BlockCutter::block_bytes(Index number) const {
    ensure(band_.size() > 0, "an empty tensor is given no bytes");
    return static_cast<std::size_t>(byte_count(dtype_, full_extents(number)));
}

std::span<const std::byte> BlockCutter::cut(std::span<const std::byte> bytes) {
    Blocks blocks;
    for (; !bytes.empty() && bytes.size() >= block_bytes(blocks_cut_); ++blocks_cut_) {
        blocks.push_back(bytes.first(block_bytes(blocks_cut_)));
        bytes = bytes.subspan(blocks.back().size());
    }
    if (!blocks.empty()) store(blocks);
    return bytes;
}

void BlockCutter::write(std::span<const std::byte> bytes) {
    total_bytes_ = checked_add(total_bytes_, std::ssize(bytes));
    while (!bytes.empty()) {
        if (waiting_bytes_ == 0) {
            awaited_bytes_ = 0;
            for (Index i = 0; i < blocks_at_once_; ++i)
                awaited_bytes_ += block_bytes(blocks_cut_ + i);
            if (bytes.size() >= awaited_bytes_) {
                bytes = cut(bytes);
                continue;
            }
        }
        if (!waiting_)
            waiting_ = allocate_buffer(blocks_at_once_ * byte_count(dtype_, band_.cell()));
        const std::size_t count = std::min(bytes.size(), awaited_bytes_ - waiting_bytes_);
        std::memcpy(waiting_.get() + waiting_bytes_, bytes.data(), count);
        bytes = bytes.subspan(count);
        waiting_bytes_ += count;
        if (waiting_bytes_ == awaited_bytes_)
            cut({waiting_.get(), std::exchange(waiting_bytes_, 0)});
    }
}

DensePtr BlockCutter::finish() {
    Shape shape = band_.shape();
    if (!shape.empty()) {
        const Index row_bytes = byte_count(dtype_, {shape.begin() + 1, shape.end()});
        shape[0] = row_bytes == 0 ? stated_rows_ : total_bytes_ / row_bytes;
    }
    ensure(byte_count(dtype_, shape) == total_bytes_, "whole rows are staged");
    if (const auto last = cut({waiting_.get(), waiting_bytes_}); !last.empty()) store({last});
    waiting_.reset();
    return assemble({std::move(shape), band_.cell()});
}

}  // namespace eindb
