#include "core/tensor/block_cutter.h"

#include <algorithm>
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

BlockCutter::BlockCutter(DType dtype, const Shape& shape)
    : dtype_(dtype), stated_rows_(shape.empty() ? 0 : shape[0]), band_(first_band(dtype, shape)) {}

std::size_t BlockCutter::largest_block_bytes() const {
    return static_cast<std::size_t>(byte_count(dtype_, band_.cell()));
}

std::size_t BlockCutter::next_block_bytes() const {
    ensure(band_.size() > 0, "an empty tensor is given no bytes");
    return static_cast<std::size_t>(byte_count(dtype_, full_extents(blocks_cut_)));
}

void BlockCutter::write(std::span<const std::byte> bytes) {
    total_bytes_ = checked_add(total_bytes_, std::ssize(bytes));
    const auto take = [&](std::size_t count) {
        return std::exchange(bytes, bytes.subspan(count)).first(count);
    };

    Blocks blocks;
    for (; !bytes.empty(); ++blocks_cut_) {
        const std::size_t length = next_block_bytes();
        if (partial_bytes_ + bytes.size() < length) break;
        if (partial_bytes_ == 0) {
            blocks.push_back(take(length));
            continue;
        }
        std::ranges::copy(take(length - partial_bytes_), partial_.get() + partial_bytes_);
        blocks.emplace_back(partial_.get(), length);
        partial_bytes_ = 0;
    }
    if (!blocks.empty()) store(blocks);

    if (bytes.empty()) return;
    if (!partial_) partial_ = allocate_buffer(largest_block_bytes());
    std::ranges::copy(bytes, partial_.get() + partial_bytes_);
    partial_bytes_ += bytes.size();
}

DensePtr BlockCutter::finish() {
    Shape shape = band_.shape();
    if (!shape.empty()) {
        const Index row_bytes = byte_count(dtype_, {shape.begin() + 1, shape.end()});
        shape[0] = row_bytes == 0 ? stated_rows_ : total_bytes_ / row_bytes;
    }
    ensure(byte_count(dtype_, shape) == total_bytes_, "whole rows are staged");
    if (partial_bytes_ > 0) store({{partial_.get(), partial_bytes_}});
    partial_.reset();
    return assemble({std::move(shape), band_.cell()});
}

}  // namespace eindb
