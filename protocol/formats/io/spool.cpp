#include "protocol/formats/io/spool.h"

#include <algorithm>
#include <span>

#include "core/base/settings.h"
#include "core/exec/scratch.h"

namespace eindb {

Spool::Spool() : writer_(scratch().dense_writer(DType::uint8, {0})) {}

void Spool::write(std::string_view bytes) {
    writer_->write(std::as_bytes(std::span(bytes)));
    size_ += std::ssize(bytes);
}

void Spool::seek(Index position) {
    if (writer_) {
        bytes_ = writer_->finish();
        writer_.reset();
    }
    position_ = position;
}

std::string Spool::copy(Index start, Index count) const {
    if (count == 0) return {};
    const Array bytes = bytes_->read({{start, count}}).contiguous();
    return {bytes.data<char>(), bytes.size_bytes()};
}

std::string_view Spool::next() {
    if (position_ >= size_) return {};
    // A piece within one block is borrowed rather than copied.
    const Index block = settings().block_bytes;
    const Index count = std::min(block - position_ % block, size_ - position_);
    piece_ = bytes_->read({{position_, count}}).contiguous();
    position_ += count;
    return {piece_.data<char>(), piece_.size_bytes()};
}

}  // namespace eindb
