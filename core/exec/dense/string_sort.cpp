#include "core/exec/dense/string_sort.h"

#include <algorithm>
#include <cstring>
#include <queue>

#include "core/base/job.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Its first bytes settle most comparisons without a visit to the string.
struct StringKey {
    std::uint64_t prefix;
    Index position;
};

std::vector<StringKey> sorted_keys(const std::byte* strings, std::size_t width, Index count) {
    std::vector<StringKey> keys(count);
    for (Index i = 0; i < count; ++i) {
        std::uint64_t word = 0;
        std::memcpy(&word, strings + i * width, sizeof word);
        keys[i] = {__builtin_bswap64(word), i};
    }
    std::ranges::sort(keys, [=](const StringKey& a, const StringKey& b) {
        if (a.prefix != b.prefix) return a.prefix < b.prefix;
        const int order =
            std::memcmp(strings + a.position * width, strings + b.position * width, width);
        return order != 0 ? order < 0 : a.position < b.position;
    });
    return keys;
}

/// Sorted records, each a string and then its position, which are read back a few at a time.
class StringRun {
public:
    StringRun(const Array& strings, Index first_position, const BufferPool& pool)
        : width_(item_size(strings.dtype())),
          records_(pool.allocate(strings.size() * record_bytes())) {
        records_.fill([&](std::byte* record) {
            for (const StringKey& key : sorted_keys(strings.data(), width_, strings.size())) {
                const Index position = first_position + key.position;
                std::memcpy(record, strings.data() + key.position * width_, width_);
                std::memcpy(record + width_, &position, sizeof position);
                record += record_bytes();
            }
        });
    }

    /// Moves to the next record, or at first to the first, holding about `room` bytes of them.
    bool advance(std::size_t room) {
        at_ += record_bytes();
        if (at_ < loaded_.size()) return true;
        offset_ += loaded_.size();
        const std::size_t wanted = std::max<std::size_t>(room / record_bytes(), 1) * record_bytes();
        loaded_.resize(std::min(wanted, records_.size() - offset_));
        if (loaded_.empty()) return false;
        records_.read(offset_, loaded_);
        at_ = 0;
        return true;
    }

    Index position() const {
        Index position = 0;
        std::memcpy(&position, &loaded_[at_ + width_], sizeof position);
        return position;
    }

    bool follows(const StringRun& other) const {
        const int order = std::memcmp(&loaded_[at_], &other.loaded_[other.at_], width_);
        return order != 0 ? order > 0 : position() > other.position();
    }

private:
    std::size_t record_bytes() const { return width_ + sizeof(Index); }

    std::size_t width_;
    HeldBuffer records_;
    std::vector<std::byte> loaded_;
    /// Of `loaded_` in `records_`, and of the current record in `loaded_`.
    std::size_t offset_ = 0;
    std::size_t at_ = 0;
};

void merge_string_runs(std::vector<StringRun>& runs, std::size_t room, DenseWriter& out) {
    const std::size_t share = room / runs.size();
    const auto follows = [](const StringRun* a, const StringRun* b) { return a->follows(*b); };
    std::priority_queue<StringRun*, std::vector<StringRun*>, decltype(follows)> waiting(follows);
    for (StringRun& run : runs) {
        if (run.advance(share)) waiting.push(&run);
    }
    std::vector<Index> positions;
    while (!waiting.empty()) {
        StringRun* first = waiting.top();
        waiting.pop();
        positions.push_back(first->position());
        if (first->advance(share)) waiting.push(first);
        if (!waiting.empty() && std::ssize(positions) < box_elements(DType::int64)) continue;
        check_job();
        out.write(std::as_bytes(std::span(positions)));
        positions.clear();
    }
}

}  // namespace

ItemWork argsort_string_rows(DType dtype, Index length) {
    const std::size_t width = item_size(dtype);
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Array strings = read_items(*operands[0], items);
        for (Index first = 0; first < items.count * length; first += length) {
            std::ranges::transform(sorted_keys(strings.data() + first * width, width, length),
                                   out.mutable_data<Index>() + first, &StringKey::position);
        }
    };
    return {checked_multiply(length, static_cast<Index>(width + sizeof(StringKey))), compute};
}

void argsort_long_strings(const DenseTensor& rows, Index row, DenseWriter& out) {
    const Reservation memory = Reservation::require(Reservation::capacity() / 4, "a sort");
    // While a run is made, each string is there twice, beside its key and its position.
    const std::size_t each = 2 * item_size(rows.dtype()) + sizeof(StringKey) + sizeof(Index);
    const Grid parts({rows.shape()[1]}, {std::max<Index>(memory.bytes() / each, 1)});
    const BufferPool pool(BufferPool::Residence::never);
    std::vector<StringRun> runs;
    for (Index number = 0; number < parts.size(); ++number) {
        check_job();
        const Range part = parts.region(number)[0];
        const Array strings = Array::allocate(rows.dtype(), {1, part.count});
        read_parallel(rows, {{row, 1}, part}, strings);
        runs.emplace_back(strings, part.start, pool);
    }
    merge_string_runs(runs, memory.bytes(), out);
}

}  // namespace eindb::dense
