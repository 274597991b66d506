#include "storage/values/block.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/base/settings.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

bool all_zero(std::span<const std::byte> bytes) {
    return bytes.empty() || (bytes.front() == std::byte{0} &&
                             std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

template <class Visitor>
void for_each_run(std::string_view runs, Visitor visit) {
    for (Decoder in(runs); !in.rest().empty();) {
        const auto offset = in.number<std::uint32_t>();
        visit(offset, bytes_of(in.text()));
    }
}

void apply_runs(std::string_view runs, std::span<std::byte> block) {
    for_each_run(runs, [&](std::size_t offset, std::span<const std::byte> bytes) {
        if (offset + bytes.size() > block.size())
            throw Corruption("a patch lies outside its block");
        std::memcpy(block.data() + offset, bytes.data(), bytes.size());
    });
}

bool writes_only_zeros(std::string_view runs) {
    bool zeros = true;
    for_each_run(runs, [&](std::size_t, auto bytes) { zeros = zeros && all_zero(bytes); });
    return zeros;
}

/// Visits the rows of a patched block, newest first, until `visit` returns false or has had the
/// base.
template <class Visitor>
void for_each_row(const Blobs& blobs, const Slot& slot, Visitor visit) {
    RowCursor cursor(blobs.rows(), slot.patch_row,
                     past_prefix(std::string(keys::without_stamp(slot.patch_row))));
    for (bool is_newest = true;; is_newest = false) {
        const Row* found = cursor.next();
        if (found == nullptr || (is_newest && found->key != slot.patch_row)) {
            throw Corruption("a patch is missing");
        }
        const SlotRow row = SlotRow::decode(found->value);
        if (!visit(row) || row.kind != SlotRow::Kind::patch) return;
    }
}

void replay_patch_rows(const Blobs& blobs, const Slot& slot, std::span<std::byte> block) {
    const auto start_with = [&](std::size_t length) {
        if (length > block.size()) throw Corruption("a block is longer than its patches say");
        std::memset(block.data() + length, 0, block.size() - length);
        return block.first(length);
    };
    std::vector<std::string> patches;
    for_each_row(blobs, slot, [&](const SlotRow& row) {
        // Whoever reads versions in order has just had the block that the newest patch lies over.
        const cache::Item below = patches.size() == 1 && row.stamp != 0
                                      ? cache::find(blobs.derived_key(row.stamp))
                                      : nullptr;
        if (below) {
            std::memcpy(start_with(row.size).data(), below.get(), row.size);
            return false;
        }
        patches.emplace_back(row.tail);
        if (row.kind == SlotRow::Kind::patch) return true;
        const std::span<std::byte> start = start_with(row.blob.length);
        if (row.blob) blobs.read_into(row.blob, start);
        return false;
    });
    for (; !patches.empty(); patches.pop_back()) apply_runs(patches.back(), block);
}

/// The bytes of a slot that has nothing pending.
Bytes settled_bytes(const Blobs& blobs, const Slot& slot) {
    if (slot.memory.data) return slot.memory;
    if (slot.is_plain()) return blobs.read(slot.blob);
    return cached_bytes(blobs.derived_key(slot.stamp), slot.size,
                        [&](std::span<std::byte> block) { replay_patch_rows(blobs, slot, block); });
}

Slot pending_slot(SlotPtr under, std::size_t length, std::string runs) {
    const auto run_bytes = static_cast<std::uint32_t>(runs.size());
    Slot slot{.size = static_cast<std::uint32_t>(length), .pending = std::move(runs)};
    slot.stored_bytes = (under ? under->stored_bytes : 0) + run_bytes;
    slot.patch_weight = (under ? under->patch_weight : 0) + run_bytes + SlotRow::patch_overhead;
    slot.under = std::move(under);
    return slot;
}

}  // namespace

std::size_t max_inline_bytes() {
    return static_cast<std::size_t>(std::min<Index>(settings().block_bytes / 16, 16 << 10U));
}

BlockSpan block_span(const Grid& grid, std::size_t item, Index number) {
    const Region region = grid.region(number);
    BlockSpan span{0, item};
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        span.start = span.start * grid.shape()[axis] + region[axis].start * item;
        span.length *= region[axis].count;
    }
    return span;
}

void add_run(std::string& runs, std::size_t offset, std::span<const std::byte> bytes) {
    runs += Encoder()
                .number(static_cast<std::uint32_t>(offset))
                .number(static_cast<std::uint32_t>(bytes.size()))
                .take();
    runs += text_of(bytes);
}

Bytes block_bytes(const Blobs& blobs, const SlotPtr& slot, std::size_t length) {
    if (slot && slot->pending.empty() && slot->size >= length) return settled_bytes(blobs, *slot);
    length = std::max<std::size_t>(length, slot ? slot->size : 0);
    return {copy_of_block(blobs, slot, length), length};
}

Buffer copy_of_block(const Blobs& blobs, const SlotPtr& slot, std::size_t length) {
    ensure(!slot || slot->size <= length, "blocks never shrink");
    const SlotPtr& settled = slot && !slot->pending.empty() ? slot->under : slot;
    const Bytes start = settled ? settled_bytes(blobs, *settled) : Bytes{};

    Buffer buffer = allocate_buffer(length);
    std::copy_n(start.data.get(), start.size, buffer.get());
    std::memset(buffer.get() + start.size, 0, length - start.size);
    if (slot) apply_runs(slot->pending, {buffer.get(), length});
    return buffer;
}

SlotPtr new_block(Blobs& blobs, const Bytes& bytes, Staging staging) {
    if (all_zero(bytes.span())) return nullptr;
    const auto length = static_cast<std::uint32_t>(bytes.size);
    std::shared_ptr<void> reservation;
    if (staging == Staging::in_memory || length <= max_inline_bytes()) {
        reservation = blobs.reserve_memory(length + sizeof(Slot));
    }
    if (!reservation) return Slot::over(blobs.write_block(bytes.span()), length, {});

    Slot slot{.memory = bytes,
              .reservation = std::move(reservation),
              .size = length,
              .stored_bytes = length};
    if (bytes.data.use_count() == 0) {
        Buffer copy = allocate_buffer(length);
        std::memcpy(copy.get(), bytes.data.get(), length);
        slot.memory.data = std::move(copy);
    }
    return std::make_shared<const Slot>(std::move(slot));
}

SlotPtr patched_block(Blobs& blobs, const SlotPtr& slot, std::size_t length, std::string_view runs,
                      Staging staging) {
    if (runs.empty() || (!slot && writes_only_zeros(runs))) return slot;

    const bool is_pending = slot && !slot->pending.empty();
    const std::string_view earlier = is_pending ? slot->pending : std::string_view();
    if (earlier.size() + runs.size() <= max_inline_bytes()) {
        Slot next = pending_slot(is_pending ? slot->under : slot, length,
                                 std::string(earlier).append(runs));
        // Folding then costs at most twice what the patches did, whatever the block's length.
        if (next.patch_weight <= length / 2) {
            next.reservation = blobs.reserve_memory(next.pending.size() + sizeof(Slot));
        }
        if (next.reservation) return std::make_shared<const Slot>(std::move(next));
    }
    const Buffer folded = copy_of_block(blobs, slot, length);
    apply_runs(runs, {folded.get(), length});
    return new_block(blobs, {folded, length}, staging);
}

SlotPtr storable_block(Blobs& blobs, const SlotPtr& slot, const SlotPtr& base) {
    if (!slot || slot->is_plain()) return slot;
    const SlotPtr& under = slot->under;
    if (!slot->pending.empty() && (!under || under->is_plain() || same_place(under, base))) {
        return slot;
    }
    const Bytes bytes = block_bytes(blobs, slot, 0);
    if (all_zero(bytes.span())) return nullptr;
    if (bytes.size > max_inline_bytes()) {
        return Slot::over(blobs.write_block(bytes.span()), slot->size, {});
    }
    std::string runs;
    add_run(runs, 0, bytes.span());
    return std::make_shared<const Slot>(pending_slot(nullptr, bytes.size, std::move(runs)));
}

}  // namespace eindb::storage
