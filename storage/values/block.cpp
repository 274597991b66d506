#include "storage/values/block.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/base/settings.h"
#include "storage/catalog/keys.h"
#include "storage/values/block_blob.h"

namespace eindb::storage {
namespace {

/// Runs this short take no more memory than the slot that would describe a folded block, so they
/// need no reservation.
constexpr std::size_t tiny_patch_bytes = 256;

/// The most that a whole block may take in a row of the catalog.
std::size_t max_inline_bytes() { return max_patch_bytes() / 4; }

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
        const std::span<std::byte> start = start_with(row.blob.decoded_length());
        if (row.blob) blobs.read_into(row.blob, row.notes.base, start);
        return false;
    });
    for (; !patches.empty(); patches.pop_back()) apply_runs(patches.back(), block);
}

/// The bytes of a slot that has nothing pending.
Bytes settled_bytes(const Blobs& blobs, const Slot& slot) {
    if (slot.memory.data) return slot.memory;
    if (slot.is_plain()) return blobs.read(slot.blob, slot.notes.base);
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

std::string pending_runs(const Blobs& blobs, const Slot& slot) {
    if (!slot.spilled_pending) return slot.pending;
    std::string runs(slot.spilled_pending->blob().length, '\0');
    blobs.read_stored(slot.spilled_pending->blob(), std::as_writable_bytes(std::span(runs)));
    return runs;
}

/// Keeps the runs of `slot` in working memory if there is some, and otherwise on disk.
SlotPtr held_patch(Blobs& blobs, Slot slot) {
    if (slot.pending.size() > tiny_patch_bytes) {
        slot.hold = blobs.reserve_memory(slot.pending.size());
        if (!slot.hold) {
            const std::span<const std::byte> runs = bytes_of(slot.pending);
            slot.spilled_pending = blobs.write_block(runs, checksum(runs), 0, Lifetime::brief);
            std::string().swap(slot.pending);
        }
    }
    return std::make_shared<const Slot>(std::move(slot));
}

/// `slot` as runs in memory over `base`, a plain blob or nothing; empty if those would be too long.
std::optional<Slot> as_one_patch(const Blobs& blobs, const SlotPtr& slot, const SlotPtr& base) {
    const SlotPtr& settled = slot->has_pending() ? slot->under : slot;
    if (settled && settled->memory.data) return std::nullopt;
    std::string runs = pending_runs(blobs, *slot);
    if (!settled || settled->is_plain() || same_place(settled, base)) {
        return pending_slot(settled, slot->size, std::move(runs));
    }

    // The patches are rows of another tensor or version, so they are copied, and the blob shared.
    const std::size_t limit = std::min<std::size_t>(max_patch_bytes(), slot->size / 2);
    Slot plain;
    for_each_row(blobs, *settled, [&](const SlotRow& row) {
        runs.insert(0, row.tail);
        plain = {.blob = row.blob,
                 .notes = row.notes,
                 .size = row.blob.decoded_length(),
                 .stored_bytes = row.blob.length};
        return runs.size() <= limit;
    });
    if (runs.size() > limit) return std::nullopt;
    return pending_slot(plain.blob ? std::make_shared<const Slot>(plain) : nullptr, slot->size,
                        std::move(runs));
}

/// Whether `slot` is a blob with committed patches, which come to `bytes`.
bool is_patched_into(const Blobs& blobs, const Slot& slot, const Bytes& bytes) {
    if (slot.patch_row.empty() || !slot.blob || slot.size != bytes.size) return false;
    const Buffer block = allocate_buffer(bytes.size);
    try {
        replay_patch_rows(blobs, slot, {block.get(), bytes.size});
    } catch (const Corruption&) {
        return false;
    }
    return std::memcmp(block.get(), bytes.data.get(), bytes.size) == 0;
}

/// The slot with a blob that stood here before the writes that wait in `slot`, if there was one.
SlotPtr last_on_disk(const SlotPtr& slot) {
    const SlotPtr& settled = slot && slot->has_pending() ? slot->under : slot;
    return settled && settled->memory.data ? settled->replaced : settled;
}

SlotPtr changed_block(Blobs& blobs, const Bytes& bytes, const BlockForm& form,
                      const SlotPtr& replaced, Staging staging) {
    if (all_zero(bytes.span())) return nullptr;
    const auto length = static_cast<std::uint32_t>(bytes.size);
    std::shared_ptr<void> reservation;
    if (staging == Staging::in_memory || (form.may_be_inline && length <= max_inline_bytes())) {
        reservation = blobs.reserve_memory(length + sizeof(Slot));
    }
    if (!reservation) return stored_block(blobs, bytes.span(), form, last_on_disk(replaced));

    Slot slot{.memory = bytes,
              .hold = std::move(reservation),
              .replaced = last_on_disk(replaced),
              .size = length,
              .stored_bytes = length};
    if (bytes.data.use_count() == 0) {
        Buffer copy = allocate_buffer(length);
        std::memcpy(copy.get(), bytes.data.get(), length);
        slot.memory.data = std::move(copy);
    }
    return std::make_shared<const Slot>(std::move(slot));
}

}  // namespace

std::size_t max_patch_bytes() {
    return static_cast<std::size_t>(std::min<Index>(settings().block_bytes / 4, 64 << 10U));
}

bool all_zero(std::span<const std::byte> bytes) {
    return bytes.empty() || (bytes.front() == std::byte{0} &&
                             std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

void RunList::add(std::size_t offset, std::span<const std::byte> bytes) {
    if (offset != last_end_) {
        last_header_ = runs_.size();
        runs_ += Encoder().number(static_cast<std::uint32_t>(offset)).text("").take();
    }
    runs_ += text_of(bytes);
    last_end_ = offset + bytes.size();
    const auto length = static_cast<std::uint32_t>(runs_.size() - last_header_ - run_header_bytes);
    std::memcpy(&runs_[last_header_ + run_header_bytes - sizeof length], &length, sizeof length);
}

Array array_of(const Bytes& bytes, DType dtype, Shape extents) {
    if (!bytes.data) return Array::filled(Scalar::zero(dtype), std::move(extents));
    Shape strides = row_major_strides(extents, static_cast<Index>(item_size(dtype)));
    return {dtype, std::move(extents), std::move(strides), bytes.data.get(), bytes.data};
}

Bytes block_bytes(const Blobs& blobs, const SlotPtr& slot, std::size_t length) {
    if (slot && !slot->has_pending() && slot->size >= length) return settled_bytes(blobs, *slot);
    length = std::max<std::size_t>(length, slot ? slot->size : 0);
    return {copy_of_block(blobs, slot, length), length};
}

Buffer copy_of_block(const Blobs& blobs, const SlotPtr& slot, std::size_t length) {
    ensure(!slot || slot->size <= length, "blocks never shrink");
    const SlotPtr& settled = slot && slot->has_pending() ? slot->under : slot;
    const Bytes start = settled ? settled_bytes(blobs, *settled) : Bytes{};

    Buffer buffer = allocate_buffer(length);
    std::copy_n(start.data.get(), start.size, buffer.get());
    std::memset(buffer.get() + start.size, 0, length - start.size);
    if (slot) apply_runs(pending_runs(blobs, *slot), {buffer.get(), length});
    return buffer;
}

std::optional<Bytes> block_at_hand(const Blobs& blobs, const SlotPtr& slot, std::size_t length) {
    if (slot) {
        if (slot->memory.data || slot->has_pending()) return std::nullopt;
        const cache::Key key =
            slot->is_plain() ? blobs.key_of(slot->blob) : blobs.derived_key(slot->stamp);
        cache::Item item = cache::find(key);
        if (!item) return std::nullopt;
        if (slot->size >= length)
            return Bytes{std::static_pointer_cast<const std::byte>(std::move(item)), slot->size};
    }
    return block_bytes(blobs, slot, length);
}

SlotPtr new_block(Blobs& blobs, const Bytes& bytes, const BlockForm& form, const SlotPtr& replaced,
                  Staging staging) {
    if (replaced && is_patched_into(blobs, *replaced, bytes)) return replaced;
    return changed_block(blobs, bytes, form, replaced, staging);
}

SlotPtr patched_block(Blobs& blobs, const SlotPtr& slot, const BlockForm& form,
                      std::string_view runs, Staging staging) {
    if (runs.empty() || (!slot && writes_only_zeros(runs))) return slot;
    const std::size_t length = form.length();

    // Each write in a loop pays for the runs before it, so a loop over elements folds sooner.
    const std::size_t limit =
        runs.size() <= tiny_patch_bytes ? max_inline_bytes() : max_patch_bytes();
    const bool is_pending = slot && slot->has_pending();
    const std::string earlier = is_pending ? pending_runs(blobs, *slot) : std::string();
    if (earlier.size() + runs.size() <= limit) {
        std::string joined;
        joined.reserve(earlier.size() + runs.size());
        joined.append(earlier).append(runs);
        Slot next = pending_slot(is_pending ? slot->under : slot, length, std::move(joined));
        // Folding then costs at most twice what the patches did, whatever the block's length.
        if (next.patch_weight <= length / 2) return held_patch(blobs, std::move(next));
    }
    const Buffer folded = copy_of_block(blobs, slot, length);
    apply_runs(runs, {folded.get(), length});
    return changed_block(blobs, {folded, length}, form, slot, staging);
}

std::string differing_runs(const Bytes& before, const Bytes& after, std::size_t item) {
    const auto differs = [&](std::size_t offset) {
        return std::memcmp(before.data.get() + offset, after.data.get() + offset, item) != 0;
    };
    const std::size_t stretch = std::max(16 * max_item_size, item);
    RunList runs;
    for (std::size_t start = 0; start < after.size;) {
        if (start + stretch <= after.size &&
            std::memcmp(before.data.get() + start, after.data.get() + start, stretch) == 0) {
            start += stretch;
            continue;
        }
        const std::size_t limit = std::min(start + stretch, after.size);
        while (start < limit && !differs(start)) start += item;
        std::size_t end = start;
        while (end < after.size && differs(end)) end += item;
        if (end > start) runs.add(start, after.span().subspan(start, end - start));
        start = end;
    }
    return runs.bytes();
}

SlotPtr storable_block(Blobs& blobs, const SlotPtr& slot, const BlockForm& form,
                       const SlotPtr& base, const std::function<bool(std::size_t bytes)>& admit) {
    if (!slot || slot->is_plain()) return slot;
    if (std::optional<Slot> patch = as_one_patch(blobs, slot, base)) {
        const std::size_t bytes = patch->pending.size();
        if (bytes <= tiny_patch_bytes || admit(bytes))
            return std::make_shared<const Slot>(std::move(*patch));
    }
    const Bytes bytes = block_bytes(blobs, slot, 0);
    if (all_zero(bytes.span())) return nullptr;
    if (!form.may_be_inline || bytes.size > max_inline_bytes()) {
        return stored_block(blobs, bytes.span(), form.cut_to(bytes.size), last_on_disk(slot));
    }
    RunList runs;
    runs.add(0, bytes.span());
    return std::make_shared<const Slot>(pending_slot(nullptr, bytes.size, runs.bytes()));
}

}  // namespace eindb::storage
