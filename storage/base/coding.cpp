#include "storage/base/coding.h"

#include <xxhash.h>

#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
// Redirects XXH3 to the widest instructions that the machine has.
#include <xxh_x86dispatch.h>
#endif

namespace eindb::storage {

std::uint64_t checksum(std::span<const std::byte> bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex;
    hex.reserve(2 * bytes.size());
    for (const unsigned char byte : bytes) (hex += digits[byte / 16]) += digits[byte % 16];
    return hex;
}

}  // namespace eindb::storage
