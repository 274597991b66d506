#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/tensor/staging.h"
#include "protocol/formats/base/bytes.h"

namespace eindb {

/// Bytes put aside, in memory or a spill, until it is known how to read them. All writing comes
/// before the first `seek`, and all reading after it.
class Spool final : public ByteSource {
public:
    Spool();

    void write(std::string_view bytes);

    Index size() const { return size_; }
    Index position() const { return position_; }
    void seek(Index position);
    std::string_view next() override;
    /// A copy of a few bytes from anywhere, leaving the position alone.
    std::string copy(Index start, Index count) const;

private:
    std::unique_ptr<DenseWriter> writer_;
    DensePtr bytes_;
    Array piece_;
    Index size_ = 0;
    Index position_ = 0;
};

}  // namespace eindb
