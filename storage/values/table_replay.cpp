#include "storage/values/table_replay.h"

#include <utility>

#include "core/base/job.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {

const SlotTable& TableReplay::advance_to(const Version& version) {
    if (std::exchange(generation_, version.generation) != version.generation) {
        table_ = SlotTable::load(blobs_, version);
        later_rows_.reset();
    } else if (edition_ != version.edition) {
        const std::string generation = keys::slots(version.tensor, version.generation);
        if (!later_rows_) later_rows_ = later_rows(generation);

        // A follower writes empty rows of its own, at editions that lie between two versions'.
        while (!later_rows_->empty() && later_rows_->begin()->first <= version.edition)
            apply_next_edition(*later_rows_, generation);
        table_.check_complete(version);
    }
    edition_ = version.edition;
    return table_;
}

void TableReplay::apply_next_edition(RowKeys& rows, const std::string& generation) {
    SlotTable::Changes changes;
    const auto [first, last] = rows.equal_range(rows.begin()->first);
    for (auto row = first; row != last; ++row) {
        check_job();
        const std::string& key = row->second;
        std::string slot(keys::without_stamp(key).substr(generation.size()));
        // Only an empty row that hid nothing can have been swept since it was listed.
        const std::string value = blobs_.rows().get(key).value_or(SlotRow().encode());
        SlotPtr changed = SlotRow::decode(value).applied_to(table_.slots()[slot], key);
        changes.emplace_back(std::move(slot), std::move(changed));
    }
    rows.erase(first, last);
    table_ = table_.with(std::move(changes));
}

TableReplay::RowKeys TableReplay::later_rows(const std::string& generation) const {
    RowKeys found;
    for (RowCursor cursor(blobs_.rows(), generation); const Row* row = cursor.next();) {
        check_job();
        const std::uint64_t edition = keys::final_stamp(row->key);
        if (edition > edition_) found.emplace(edition, row->key);
    }
    return found;
}

}  // namespace eindb::storage
