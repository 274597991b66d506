#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace eindb::storage {

/// Immutable bytes in memory, and their owner.
struct Bytes {
    std::shared_ptr<const std::byte> data;
    std::size_t size = 0;

    std::span<const std::byte> span() const { return {data.get(), size}; }
};

/// Bytes that nothing owns, and that are valid only during the call they are passed to.
inline Bytes lent(std::span<const std::byte> bytes) {
    return {{std::shared_ptr<void>(), bytes.data()}, bytes.size()};
}

}  // namespace eindb::storage
