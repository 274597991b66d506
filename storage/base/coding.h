#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "storage/base/corruption.h"

namespace eindb::storage {

static_assert(std::endian::native == std::endian::little, "stored values are little-endian");

template <class T>
concept PlainNumber = std::integral<T> || std::is_enum_v<T>;

inline std::span<const std::byte> bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}

inline std::string_view text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Builds a stored value: numbers are little-endian, and a text follows its 32-bit length.
class Encoder {
public:
    template <PlainNumber T>
    Encoder& number(T value) {
        return raw({reinterpret_cast<const char*>(&value), sizeof value});
    }
    Encoder& text(std::string_view text) {
        return number(static_cast<std::uint32_t>(text.size())).raw(text);
    }
    /// An optional part of a row; see `for_each_field`.
    template <PlainNumber Tag>
    Encoder& field(Tag tag, std::string_view bytes) {
        return number(tag).text(bytes);
    }
    Encoder& raw(std::string_view bytes) {
        bytes_.append(bytes);
        return *this;
    }

    std::string take() { return std::move(bytes_); }

private:
    std::string bytes_;
};

/// Reads what an `Encoder` built. Throws `Corruption` if the value is too short.
class Decoder {
public:
    explicit Decoder(std::string_view bytes) : rest_(bytes) {}

    template <PlainNumber T>
    T number() {
        T value;
        std::memcpy(&value, raw(sizeof value).data(), sizeof value);
        return value;
    }
    std::string_view text() { return raw(number<std::uint32_t>()); }
    std::string_view raw(std::size_t size) {
        if (size > rest_.size()) throw Corruption("a stored record is cut short");
        const std::string_view bytes = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return bytes;
    }

    std::string_view rest() const { return rest_; }

private:
    std::string_view rest_;
};

/// A reader may pass over a field that it does not know, unless its tag is at least this.
inline constexpr std::uint8_t first_vital_tag = 128;

/// Gives `read` each field's tag and a decoder of its bytes. It returns whether it knows the tag.
template <class Tag, class Reader>
void for_each_field(std::string_view fields, Reader read) {
    for (Decoder in(fields); !in.rest().empty();) {
        const auto tag = in.number<std::uint8_t>();
        if (!read(Tag{tag}, Decoder(in.text())) && tag >= first_vital_tag) {
            fail(ErrorCode::bad_request,
                 "a newer eindb stored this tensor (it has field {}); upgrade", tag);
        }
    }
}

/// Numbers in keys are big-endian, so that keys sort as their numbers do.
inline std::string big_endian(std::uint64_t value) {
    return Encoder().number(__builtin_bswap64(value)).take();
}

inline std::uint64_t from_big_endian(std::string_view bytes) {
    return __builtin_bswap64(Decoder(bytes).number<std::uint64_t>());
}

/// XXH3, 64 bits.
std::uint64_t checksum(std::span<const std::byte> bytes);

/// Lowercase.
std::string to_hex(std::string_view bytes);

}  // namespace eindb::storage
