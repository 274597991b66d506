#include <algorithm>

#include "storage/catalog/row_store.h"

namespace eindb::storage {

RowCursor::RowCursor(const RowReader& store, const std::string& prefix)
    : RowCursor(store, prefix, past_prefix(prefix)) {}

const Row* RowCursor::next() {
    if (position_ == rows_.size()) {
        if (exhausted_) return nullptr;
        rows_ = store_.range(from_, to_, batch_size_);
        position_ = 0;
        exhausted_ = rows_.size() < batch_size_;
        if (rows_.empty()) return nullptr;
        from_ = rows_.back().key + '\0';

        // Most walks end at the first row, and long ones want few seeks but bounded memory.
        std::size_t largest = 1;
        for (const Row& row : rows_) largest = std::max(largest, row.key.size() + row.value.size());
        batch_size_ = std::clamp<std::size_t>((64U << 10U) / largest, 1, batch_size_ * 4);
    }
    return &rows_[position_++];
}

void RowCursor::skip_to(std::string key) {
    const std::size_t start = position_;
    while (position_ < rows_.size() && rows_[position_].key < key) ++position_;
    if (position_ < rows_.size() || key <= from_) return;
    if (position_ - start > rows_.size() / 2)
        batch_size_ = std::max<std::size_t>(batch_size_ / 16, 2);
    from_ = std::move(key);
}

std::string past_prefix(std::string prefix) {
    while (prefix.back() == '\xff') prefix.pop_back();
    prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1U);
    return prefix;
}

}  // namespace eindb::storage
