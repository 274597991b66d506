#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "protocol/formats/base/bytes.h"

namespace eindb::server {

/// A reply made of the pieces that storage gives, each of which lasts only until the next.
template <class Source>
class PieceStream final : public ByteStream {
public:
    explicit PieceStream(std::unique_ptr<Source> source) : source_(std::move(source)) {}

    Chunks next() override {
        const std::span<const std::byte> bytes = source_->next();
        if (bytes.empty()) return {};
        return {Chunk::of(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()))};
    }

private:
    std::unique_ptr<Source> source_;
};

}  // namespace eindb::server
