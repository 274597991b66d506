#include "storage/replication/inbox.h"

#include <utility>

#include "storage/catalog/keys.h"
#include "storage/values/slot.h"

namespace eindb::storage {
namespace {

std::string wrapped(const WriteBatch& rows) {
    Encoder out;
    for (const auto& [key, value] : rows.changes()) out.text(key).text(value.value());
    return out.take();
}

WriteBatch unwrapped(std::string_view batch) {
    WriteBatch rows;
    for (Decoder in(batch); !in.rest().empty();) {
        std::string key(in.text());
        rows.put(std::move(key), std::string(in.text()));
    }
    return rows;
}

/// The row of a bookmark or of a landing: the batches that it covers, and a bookmark's text.
constexpr std::size_t batch_span_bytes = 16;

}  // namespace

Inbox::Inbox(Store& store) : store_(store) {
    const auto span_in = [&](const std::string& key) {
        const std::optional<std::string> note = store_.rows.get(key);
        if (!note) return Span();
        Decoder in(*note);
        return Span{in.number<std::uint64_t>(), in.number<std::uint64_t>()};
    };
    if (const Span decided = span_in(keys::inbox_landing()); decided.end > 0)
        finish_landing(decided);
    const Span kept = span_in(keys::inbox_bookmark());
    discard_all_but(kept);
    first_ = end_ = kept.end;
    if (const std::optional<Bookmark> earlier = bookmark(store_)) earlier_key_ = earlier->key;
}

std::optional<Bookmark> Inbox::bookmark(const Store& store) {
    const std::optional<std::string> note = store.rows.get(keys::inbox_bookmark());
    if (!note) return std::nullopt;
    return Bookmark::from_text(std::string_view(*note).substr(batch_span_bytes));
}

void Inbox::clear(Store& store) {
    Inbox inbox(store);
    if (inbox.is_empty()) return;
    store.committer.maintain([](CatalogEdit& edit) { edit.rows.erase(keys::inbox_bookmark()); });
    inbox.discard_all_but({});
}

void Inbox::add(CatalogEdit edit, const Bookmark& reached) {
    const bool is_further = reached.key >= earlier_key_;
    store_batch(std::move(edit), is_further ? keys::inbox_bookmark() : "", reached.to_text());
}

void Inbox::land(CatalogEdit last) {
    store_batch(std::move(last), keys::inbox_landing(), "");
    finish_landing({first_, end_});
    discard_all_but({});
}

void Inbox::store_batch(CatalogEdit edit, const std::string& note_key, const std::string& note) {
    std::string batch = wrapped(std::exchange(edit.rows, {}));
    store_.rows.require_space(2 * batch.size());
    edit.rows.put(keys::inbox_batch(end_++), std::move(batch));
    if (!note_key.empty())
        edit.rows.put(note_key, Encoder().number(first_).number(end_).raw(note).take());
    // Received pages have taken ids, which must not be given out again after a restart.
    Counters counters = store_.timeline.last();
    counters.next_id = store_.blobs.next_id();
    edit.rows.put(keys::counters(), counters.encode());
    store_.committer.maintain([&](CatalogEdit& next) {
        store_.folder.mark_current();
        next = std::move(edit);
    });
}

void Inbox::finish_landing(Span batches) {
    for (std::uint64_t number = batches.first; number < batches.end; ++number) {
        const std::optional<std::string> batch = store_.rows.get(keys::inbox_batch(number));
        if (!batch) continue;
        CatalogEdit edit{.rows = unwrapped(*batch)};
        edit.rows.erase(keys::inbox_batch(number));
        if (number + 1 < batches.end) {
            store_.committer.maintain([&](CatalogEdit& next) { next = std::move(edit); });
            continue;
        }
        edit.rows.erase(keys::inbox_bookmark());
        edit.rows.erase(keys::inbox_landing());
        store_.committer.adopt(edit, std::nullopt, {});
    }
}

void Inbox::discard_all_but(Span kept) {
    const std::string all = keys::inbox_batches();
    for (RowCursor cursor :
         {RowCursor(store_.rows, all, keys::inbox_batch(kept.first)),
          RowCursor(store_.rows, keys::inbox_batch(kept.end), past_prefix(all))}) {
        while (const Row* batch = cursor.next()) {
            const WriteBatch rows = unwrapped(batch->value);
            store_.committer.maintain([&](CatalogEdit& edit) {
                edit.rows.erase(batch->key);
                for (const auto& [key, value] : rows.changes()) {
                    if (key.starts_with('S')) edit.release(SlotRow::decode(value.value()));
                }
            });
        }
    }
}

}  // namespace eindb::storage
