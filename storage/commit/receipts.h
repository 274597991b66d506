#pragma once

// A receipt is what a write left under a key that its client chose, so that a second copy of the
// write can be answered instead of being made. Storage does not look into keys or texts.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/commit/store.h"

namespace eindb::storage {

std::optional<std::string> find_receipt(const RowStore& rows, std::string_view key);

/// Adds a receipt to the rows of the commit that is made at `time`.
void add_receipt(WriteBatch& rows, std::string_view key, std::string text, std::int64_t time);

/// Writes a receipt that belongs to no commit.
void write_receipt(Store& store, std::string_view key, std::string text,
                   RowStore::Durability durability);

/// Erases some receipts that are older than `Options::receipt_lifetime`. Returns whether more are.
bool erase_expired_receipts(Store& store);

}  // namespace eindb::storage
