#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "core/tensor/entries.h"

namespace eindb::sparse {

/// Entries by row, in a `RecordFormat`.
struct Records {
    Buffer bytes;
    Index count = 0;
};

/// Lays an entry out for sorting and holding: its coordinate packed into as few 64-bit words as it
/// needs, the most significant first, and then its value. A float32 matrix entry takes 12 bytes.
class RecordFormat {
public:
    /// Where one axis lies in the key.
    struct Field {
        std::size_t word = 0;
        unsigned shift = 0;
        unsigned bits = 0;

        bool operator==(const Field&) const = default;
    };

    /// Holds every coordinate whose numbers have no more bits than those of `largest`.
    RecordFormat(DType dtype, const Coordinate& largest);
    static RecordFormat for_shape(DType dtype, const Shape& shape);

    DType dtype() const { return dtype_; }
    const std::vector<Field>& fields() const { return fields_; }
    std::size_t key_words() const { return word_bits_.size(); }
    std::size_t key_bytes() const { return key_words() * sizeof(std::uint64_t); }
    /// How many of a word's low bits are in use.
    unsigned word_bits(std::size_t word) const { return word_bits_[word]; }
    std::size_t stride() const { return stride_; }
    std::size_t bytes_for(Index count) const { return static_cast<std::size_t>(count) * stride_; }

    static std::uint64_t word(const std::byte* record, std::size_t word) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, record + word * sizeof bits, sizeof bits);
        return bits;
    }

    Records allocate(Index count) const { return {allocate_buffer(bytes_for(count)), count}; }
    std::byte* at(const Records& records, Index position) const {
        return records.bytes.get() + bytes_for(position);
    }
    Records slice(const Records& records, Index first, Index count) const {
        return {Buffer(records.bytes, at(records, first)), count};
    }

    void pack(const Entries& entries, std::byte* out) const;
    Records pack(const Entries& entries) const;
    Entries unpack(const Records& records) const;

    Coordinate coordinate(const Records& records, Index position) const;

    /// How many of the ordered `records` come before `bound`, and no later than it.
    Index count_before(const Records& records, const Coordinate& bound) const;
    Index count_through(const Records& records, const Coordinate& bound) const;

    bool operator==(const RecordFormat&) const = default;

private:
    DType dtype_;
    std::vector<Field> fields_;
    std::vector<unsigned> word_bits_;
    std::size_t stride_;
};

/// Orders the records of `chunks` by key, keeping the order of equals, with as much memory again.
/// Records that are in order already are returned as they are.
std::vector<Records> radix_sort(const RecordFormat& format, std::vector<Records> chunks);

}  // namespace eindb::sparse
