#include "core/exec/sparse/sort/records.h"

#include <algorithm>
#include <bit>

namespace eindb::sparse {
namespace {

Index field_of(const std::byte* record, RecordFormat::Field field) {
    const std::uint64_t mask = (std::uint64_t{1} << field.bits) - 1;
    return static_cast<Index>((RecordFormat::word(record, field.word) >> field.shift) & mask);
}

template <class Predicate>
Index count_leading(Index count, const Predicate& holds_at) {
    Index begin = 0;
    while (begin < count) {
        const Index middle = begin + (count - begin) / 2;
        if (holds_at(middle)) {
            begin = middle + 1;
        } else {
            count = middle;
        }
    }
    return begin;
}

}  // namespace

RecordFormat::RecordFormat(DType dtype, const Coordinate& largest)
    : dtype_(dtype), fields_(largest.size()), word_bits_{0} {
    for (std::size_t axis = largest.size(); axis-- > 0;) {
        const auto bits =
            static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(largest[axis])));
        if (word_bits_.back() + bits > 64) word_bits_.push_back(0);
        fields_[axis] = {word_bits_.size() - 1, bits == 0 ? 0 : word_bits_.back(), bits};
        word_bits_.back() += bits;
    }
    std::reverse(word_bits_.begin(), word_bits_.end());
    for (Field& field : fields_) field.word = key_words() - 1 - field.word;
    stride_ = key_bytes() + std::max<std::size_t>(item_size(dtype), 4);
}

RecordFormat RecordFormat::for_shape(DType dtype, const Shape& shape) {
    Coordinate largest;
    largest.reserve(shape.size());
    for (const Index extent : shape) largest.push_back(std::max<Index>(extent - 1, 0));
    return {dtype, largest};
}

void RecordFormat::pack(const Entries& entries, std::byte* out) const {
    const Index count = entries.count();
    const std::size_t stride = stride_;
    for (std::size_t word = 0; word < key_words(); ++word) {
        std::vector<std::uint64_t> keys(static_cast<std::size_t>(count));
        for (std::size_t axis = 0; axis < fields_.size(); ++axis) {
            if (fields_[axis].word != word) continue;
            const unsigned shift = fields_[axis].shift;
            const Index* number = entries.axis(axis);
            for (std::uint64_t& key : keys) key |= static_cast<std::uint64_t>(*number++) << shift;
        }
        std::byte* to = out + word * sizeof(std::uint64_t);
        for (const std::uint64_t key : keys) {
            std::memcpy(to, &key, sizeof key);
            to += stride;
        }
    }
    visit_item_size(item_size(dtype_), [&]<std::size_t Size>() {
        const std::byte* from = entries.values.data();
        std::byte* to = out + key_bytes();
        for (Index i = count; i > 0; --i, from += Size, to += stride) {
            if constexpr (Size < 4) std::memset(to, 0, 4);
            std::memcpy(to, from, Size);
        }
    });
}

Records RecordFormat::pack(const Entries& entries) const {
    Records records = allocate(entries.count());
    pack(entries, records.bytes.get());
    return records;
}

Entries RecordFormat::unpack(const Records& records) const {
    const Index count = records.count;
    const std::size_t stride = stride_;
    Entries entries = Entries::allocate(dtype_, fields_.size(), count);
    for (std::size_t axis = 0; axis < fields_.size(); ++axis) {
        const Field field = fields_[axis];
        const std::byte* from = records.bytes.get();
        Index* to = entries.mutable_axis(axis);
        for (Index i = 0; i < count; ++i, from += stride) to[i] = field_of(from, field);
    }
    visit_item_size(item_size(dtype_), [&]<std::size_t Size>() {
        const std::byte* from = records.bytes.get() + key_bytes();
        std::byte* to = entries.values.mutable_data();
        for (Index i = count; i > 0; --i, from += stride, to += Size) std::memcpy(to, from, Size);
    });
    return entries;
}

Coordinate RecordFormat::coordinate(const Records& records, Index position) const {
    Coordinate numbers;
    numbers.reserve(fields_.size());
    for (const Field& field : fields_) numbers.push_back(field_of(at(records, position), field));
    return numbers;
}

Index RecordFormat::count_before(const Records& records, const Coordinate& bound) const {
    return count_leading(records.count, [&](Index i) { return coordinate(records, i) < bound; });
}

Index RecordFormat::count_through(const Records& records, const Coordinate& bound) const {
    return count_leading(records.count, [&](Index i) { return coordinate(records, i) <= bound; });
}

}  // namespace eindb::sparse
