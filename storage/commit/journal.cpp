#include "storage/commit/journal.h"

#include <algorithm>
#include <utility>

#include "core/base/settings.h"
#include "storage/values/slot.h"

namespace eindb::storage {
namespace {

enum class JournalItem : std::uint8_t { name, key, emptied_slot };

constexpr std::size_t most_journal_bytes = std::size_t{16} << 20U;
constexpr std::size_t bytes_per_journal_entry = 128;

/// Times and receipts lie in the order of their commits anyway, and the rest is a folder's own.
constexpr std::string_view journalled_letters = "KNSV";

}  // namespace

void Journal::Entry::add_name(std::string_view name) {
    items_ += Encoder().field(JournalItem::name, name).take();
}

void Journal::Entry::add_rows(const WriteBatch& rows) {
    static const std::string empty_slot = SlotRow().encode();
    Encoder out;
    for (const auto& [key, value] : rows.changes()) {
        if (journalled_letters.find(key.front()) == std::string_view::npos) continue;
        const bool is_emptied = key.starts_with('S') && value == empty_slot;
        out.field(is_emptied ? JournalItem::emptied_slot : JournalItem::key, key);
    }
    items_ += out.take();
}

Journal::Summary::Summary(Entries all) : entries(std::move(all)) {
    for (const std::shared_ptr<const Entry>& entry : entries) {
        for_each_field<JournalItem>(entry->items_, [&](JournalItem kind, Decoder text) {
            (kind == JournalItem::name ? names : keys).push_back(text.rest());
            if (kind == JournalItem::emptied_slot) emptied.push_back(text.rest());
            return true;
        });
    }
    for (std::vector<std::string_view>* list : {&names, &keys, &emptied}) {
        std::ranges::sort(*list);
        list->erase(std::unique(list->begin(), list->end()), list->end());
    }
}

void Journal::reset(std::uint64_t commit) {
    start_ = commit;
    entries_.clear();
    bytes_ = 0;
}

void Journal::add(std::uint64_t last_commit, Entry entry) {
    entry.last_commit_ = last_commit;
    entries_.push_back(std::make_shared<const Entry>(std::move(entry)));
    bytes_ += bytes_per_journal_entry + entries_.back()->items_.capacity();
    while (bytes_ > std::min(most_journal_bytes, settings().memory_bytes / 64)) {
        start_ = entries_.front()->last_commit_;
        bytes_ -= bytes_per_journal_entry + entries_.front()->items_.capacity();
        entries_.pop_front();
    }
}

std::optional<Journal::Entries> Journal::since(std::uint64_t commit) const {
    const auto first = std::ranges::upper_bound(
        entries_, commit, {}, [](const auto& entry) { return entry->last_commit_; });
    const std::uint64_t before = first == entries_.begin() ? start_ : first[-1]->last_commit_;
    if (before != commit) return std::nullopt;
    return Entries(first, entries_.end());
}

}  // namespace eindb::storage
