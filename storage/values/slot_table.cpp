#include "storage/values/slot_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/grid.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

constexpr Index least_blocks_per_part = 1024;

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

SlotPtr outline_slot(const Row& newest) {
    const SlotRow top = SlotRow::decode(newest.value);
    if (top.kind != SlotRow::Kind::patch) return top.applied_to(nullptr, newest.key);
    return std::make_shared<const Slot>(
        Slot{.size = top.size, .patch_row = newest.key, .stamp = top.stamp});
}

/// The keys at which the parts of a table start, and last the key at which it ends.
std::vector<std::string> part_bounds(const Version& version) {
    const std::string generation = keys::slots(version.tensor, version.generation);
    if (version.is_sparse()) return {generation, past_prefix(generation)};
    const Index blocks = Grid(version.type.shape, version.packing.cell).size();
    const Index parts = std::clamp<Index>(blocks / least_blocks_per_part, 1, 2 * thread_count());
    std::vector<std::string> bounds{generation};
    for (Index part = 1; part < parts; ++part)
        bounds.push_back(generation + big_endian(blocks / parts * part));
    // Blocks past the last were appended later.
    bounds.push_back(version.packing.tail ? past_prefix(generation)
                                          : generation + big_endian(blocks));
    return bounds;
}

SlotTable::Changes read_slots(RowCursor cursor, const Version& version, TableDetail detail) {
    const std::string generation = keys::slots(version.tensor, version.generation);
    SlotTable::Changes slots;
    while (const Row* row = cursor.next()) {
        check_job();
        const std::string_view prefix = keys::without_stamp(row->key);
        if (keys::final_stamp(row->key) > version.edition) {
            cursor.skip_to(std::string(prefix) + keys::newest_first(version.edition));
        } else if (std::string key(prefix.substr(generation.size()));
                   slots.empty() || slots.back().first != key) {
            slots.emplace_back(std::move(key), detail == TableDetail::full ? read_slot(*row, cursor)
                                                                           : outline_slot(*row));
        } else {
            cursor.skip_to(past_prefix(std::string(prefix)));
        }
    }
    return slots;
}

SlotTable read_table(const Blobs& blobs, const Version& version, TableDetail detail) {
    const std::vector<std::string> bounds = part_bounds(version);
    std::vector<SlotTable::Changes> parts(bounds.size() - 1);
    parallel_for(std::ssize(parts), [&](Index i) {
        parts[i] = read_slots({blobs.rows(), bounds[i], bounds[i + 1]}, version, detail);
    });
    SlotTable table;
    for (SlotTable::Changes& part : parts) table = table.with(std::move(part));
    return table;
}

std::optional<SlotTable> cached_table(cache::Key key) {
    const cache::Item item = cache::find(key);
    return item ? std::optional(*static_cast<const SlotTable*>(item.get())) : std::nullopt;
}

}  // namespace

SlotTable SlotTable::of(const Blobs& blobs, const Version& version) {
    if (auto table = cached(blobs, version, TableDetail::full)) return std::move(*table);
    SlotTable table = load(blobs, version);
    table.remember(blobs, version.edition);
    return table;
}

SlotTable SlotTable::outline_of(const Blobs& blobs, const Version& version) {
    if (version.is_sparse()) return of(blobs, version);
    if (auto table = cached(blobs, version, TableDetail::outline)) return std::move(*table);
    SlotTable table = read_table(blobs, version, TableDetail::outline);
    bool is_exact = true;
    for (const auto& [number, slot] : table.slots()) is_exact = is_exact && slot->stored_bytes > 0;
    if (is_exact) table.check_complete(version);
    cache::insert(blobs.outline_key(version.edition), std::make_shared<const SlotTable>(table),
                  table.memory_bytes());
    return table;
}

SlotTable SlotTable::load(const Blobs& blobs, const Version& version) {
    SlotTable table = read_table(blobs, version, TableDetail::full);
    table.check_complete(version);
    return table;
}

std::optional<SlotTable> SlotTable::cached(const Blobs& blobs, const Version& version,
                                           TableDetail detail) {
    std::optional<SlotTable> table = cached_table(blobs.derived_key(version.edition));
    if (table || detail == TableDetail::full) return table;
    return cached_table(blobs.outline_key(version.edition));
}

SlotPtr SlotTable::look_up(const Blobs& blobs, const Version& version, const std::string& key) {
    const std::string slot = keys::slots(version.tensor, version.generation) + key;
    const std::vector<Row> rows =
        blobs.rows().range(slot + keys::newest_first(version.edition), past_prefix(slot), 1);
    return rows.empty() ? nullptr : outline_slot(rows.front());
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
    return static_cast<std::size_t>(slot_count_ + 1) * (sizeof(Slot) + sizeof(Map::Entry) + 144);
}

void SlotTable::for_each_difference(
    const SlotTable& other,
    const std::function<void(const std::string&, const SlotPtr&, const SlotPtr&)>& visit) const {
    slots_.compare(other.slots_, [&](const std::string& key, const SlotPtr& a, const SlotPtr& b) {
        if (!same_place(a, b)) visit(key, a, b);
    });
}

}  // namespace eindb::storage
