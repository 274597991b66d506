#include "storage/values/slot.h"

#include <utility>

#include "core/base/grid.h"
#include "core/base/job.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

/// Reads the slot whose newest visible row is `newest`, and as many older rows as that rests on.
SlotPtr read_slot(const Row& newest, RowCursor& older) {
    const SlotRow top = SlotRow::decode(newest.value);
    if (top.kind != SlotRow::Kind::patch) return top.applied_to(nullptr, newest.key);

    std::vector<Row> patches{newest};
    const std::string prefix(keys::without_stamp(newest.key));
    while (true) {
        const Row* row = older.next();
        if (row == nullptr || !row->key.starts_with(prefix))
            throw Corruption("a patch has no base");
        patches.push_back(*row);
        if (SlotRow::decode(row->value).kind != SlotRow::Kind::patch) break;
    }
    SlotPtr slot;
    for (; !patches.empty(); patches.pop_back()) {
        slot = SlotRow::decode(patches.back().value).applied_to(slot, patches.back().key);
    }
    return slot;
}

SlotPtr outline_slot(const Row& newest, RowCursor&) {
    const SlotRow top = SlotRow::decode(newest.value);
    if (top.kind != SlotRow::Kind::patch) return top.applied_to(nullptr, newest.key);
    return std::make_shared<const Slot>(
        Slot{.size = top.size, .patch_row = newest.key, .stamp = top.stamp});
}

SlotTable read_table(const Blobs& blobs, const Version& version, decltype(read_slot) slot_from) {
    const std::string generation = keys::slots(version.tensor, version.generation);
    // Blocks past the last were appended later.
    const std::string end =
        version.is_sparse()
            ? past_prefix(generation)
            : generation + big_endian(Grid(version.type.shape, version.cell).size());
    SlotTable::Changes slots;
    RowCursor cursor(blobs.rows(), generation, end);
    while (const Row* row = cursor.next()) {
        check_job();
        const std::string prefix(keys::without_stamp(row->key));
        if (keys::final_stamp(row->key) > version.edition) {
            cursor.skip_to(prefix + keys::newest_first(version.edition));
            continue;
        }
        slots.emplace_back(prefix.substr(generation.size()), slot_from(*row, cursor));
        cursor.skip_to(past_prefix(prefix));
    }
    return SlotTable().with(std::move(slots));
}

std::optional<SlotTable> cached_table(cache::Key key) {
    const cache::Item item = cache::find(key);
    return item ? std::optional(*static_cast<const SlotTable*>(item.get())) : std::nullopt;
}

}  // namespace

SlotPtr Slot::over(LeasePtr lease, std::uint32_t size, std::string last_key) {
    const BlobRef blob = lease->blob();
    return std::make_shared<const Slot>(Slot{.blob = blob,
                                             .lease = std::move(lease),
                                             .size = size,
                                             .stored_bytes = blob.length,
                                             .last_key = std::move(last_key)});
}

bool same_place(const SlotPtr& a, const SlotPtr& b) {
    if (a == b) return true;
    if (!a || !b) return false;
    return a->stamp == b->stamp && (a->stamp != 0 || (a->blob && a->blob == b->blob));
}

std::string SlotRow::encode() const {
    Encoder out;
    out.number(kind);
    if (kind == Kind::empty) return out.take();
    out.number(blob.kind);
    if (blob) out.number(blob.address).number(blob.length).number(blob.checksum);
    return out.number(size).number(stamp).raw(tail).take();
}

SlotRow SlotRow::decode(std::string_view bytes) {
    Decoder in(bytes);
    SlotRow row{.kind = in.number<Kind>()};
    if (row.kind == Kind::empty) return row;
    row.blob.kind = in.number<BlobRef::Kind>();
    if (row.blob) {
        row.blob.address = in.number<std::uint64_t>();
        row.blob.length = in.number<std::uint32_t>();
        row.blob.checksum = in.number<std::uint64_t>();
    }
    row.size = in.number<std::uint32_t>();
    row.stamp = in.number<std::uint64_t>();
    row.tail = in.rest();
    return row;
}

SlotPtr SlotRow::applied_to(const SlotPtr& below, const std::string& key) const {
    if (kind == Kind::empty) return nullptr;
    const auto tail_bytes = static_cast<std::uint32_t>(tail.size());
    Slot slot{.blob = blob, .size = size, .stored_bytes = blob.length + tail_bytes, .stamp = stamp};
    if (blob.kind == BlobRef::Kind::page) {
        slot.last_key = tail;
    } else if (!tail.empty()) {
        slot.patch_row = key;
    }
    if (kind == Kind::patch) {
        if (!below) throw Corruption("a patch has no base");
        slot.blob = below->blob;
        slot.stored_bytes += below->stored_bytes;
        slot.patch_weight = below->patch_weight + tail_bytes + patch_overhead;
    }
    return std::make_shared<const Slot>(std::move(slot));
}

SlotTable SlotTable::of(const Blobs& blobs, const Version& version) {
    if (auto table = cached_table(blobs.derived_key(version.edition))) return std::move(*table);
    SlotTable table = load(blobs, version);
    table.remember(blobs, version.edition);
    return table;
}

SlotTable SlotTable::outline_of(const Blobs& blobs, const Version& version) {
    if (version.is_sparse()) return of(blobs, version);
    const cache::Key key = blobs.outline_key(version.edition);
    if (auto table = cached_table(blobs.derived_key(version.edition))) return std::move(*table);
    if (auto table = cached_table(key)) return std::move(*table);
    SlotTable table = read_table(blobs, version, outline_slot);
    bool is_exact = true;
    for (const auto& [number, slot] : table.slots()) is_exact = is_exact && slot->stored_bytes > 0;
    if (is_exact) table.check_complete(version);
    cache::insert(key, std::make_shared<const SlotTable>(table), table.memory_bytes());
    return table;
}

SlotTable SlotTable::load(const Blobs& blobs, const Version& version) {
    SlotTable table = read_table(blobs, version, read_slot);
    table.check_complete(version);
    return table;
}

void SlotTable::check_complete(const Version& version) const {
    if (stored_bytes() == version.stored_bytes) return;
    throw Corruption(fmt::format("the catalog lacks part of version {}", version.number));
}

void SlotTable::remember(const Blobs& blobs, std::uint64_t edition) const {
    cache::insert(blobs.derived_key(edition), std::make_shared<const SlotTable>(*this),
                  memory_bytes());
}

SlotTable SlotTable::with(Changes changes) const {
    SlotTable table = *this;
    for (const auto& [key, slot] : changes) {
        table.count(slots_[key], -1);
        table.count(slot, 1);
    }
    table.slots_ = slots_.with(std::move(changes));
    table.identity_ = cache::new_space();
    return table;
}

void SlotTable::count(const SlotPtr& slot, int sign) {
    if (!slot) return;
    slot_count_ += sign;
    total_size_ += sign * Index{slot->size};
    stored_bytes_ += sign * std::int64_t{slot->stored_bytes};
}

std::size_t SlotTable::memory_bytes() const {
    return static_cast<std::size_t>(slot_count_ + 1) * (sizeof(Slot) + sizeof(Map::Entry) + 64);
}

void SlotTable::for_each_difference(
    const SlotTable& other,
    const std::function<void(const std::string&, const SlotPtr&, const SlotPtr&)>& visit) const {
    slots_.compare(other.slots_, [&](const std::string& key, const SlotPtr& a, const SlotPtr& b) {
        if (!same_place(a, b)) visit(key, a, b);
    });
}

}  // namespace eindb::storage
