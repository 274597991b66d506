#include "storage/commit/receipts.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "storage/catalog/keys.h"

namespace eindb::storage {

std::optional<std::string> find_receipt(const RowStore& rows, std::string_view key) {
    return rows.get(keys::receipt(key));
}

void add_receipt(WriteBatch& rows, std::string_view key, std::string text, std::int64_t time) {
    rows.put(keys::receipt_time(time, key),
             Encoder().number(static_cast<std::uint32_t>(text.size())).take());
    rows.put(keys::receipt(key), std::move(text));
}

void write_receipt(Store& store, std::string_view key, std::string text,
                   RowStore::Durability durability) {
    WriteBatch batch;
    add_receipt(batch, key, std::move(text), now_in_microseconds());
    store.committer.ensure_writable();
    store.rows.write(batch, durability);
}

bool erase_expired_receipts(Store& store) {
    constexpr std::size_t at_once = 8192;
    const auto lifetime =
        std::chrono::duration_cast<std::chrono::microseconds>(store.options.receipt_lifetime);
    const std::int64_t oldest = std::max<std::int64_t>(now_in_microseconds() - lifetime.count(), 0);
    const std::vector<Row> expired =
        store.rows.range(keys::receipt_times(), keys::receipt_time(oldest, ""), at_once);
    if (expired.empty()) return false;

    std::uint64_t erased_bytes = 0;
    store.committer.maintain([&](CatalogEdit& edit) {
        for (const Row& row : expired) {
            edit.rows.erase(row.key);
            edit.rows.erase(keys::receipt(keys::receipt_key_of(row.key)));
            erased_bytes += 2 * row.key.size() + Decoder(row.value).number<std::uint32_t>();
        }
    });
    store.committer.totals().garbage_bytes += erased_bytes;
    return expired.size() == at_once;
}

}  // namespace eindb::storage
