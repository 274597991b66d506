#include "storage/values/sparse_read.h"

#include <cstring>
#include <utility>

#include "core/base/job.h"
#include "storage/catalog/keys.h"
#include "storage/values/page.h"

namespace eindb::storage {
namespace {

/// False only if no coordinate from the key `first` to the key `last` lies in `region`.
bool may_meet(std::string_view first, std::string_view last, const Region& region) {
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        const auto low = static_cast<Index>(keys::number_at(first, axis * keys::number_bytes));
        const auto high = static_cast<Index>(keys::number_at(last, axis * keys::number_bytes));
        if (region[axis].positions_within(low, high + 1).count == 0) return false;
        if (low != high) break;
    }
    return true;
}

/// `only` is as for `decode_page`.
Entries decode_pages(const Blobs& blobs, const std::vector<const Slot*>& pages,
                     const TensorType& type, std::optional<std::size_t> only = {}) {
    Index count = 0;
    for (const Slot* page : pages) count += page->size;
    Entries entries = Entries::allocate(type.dtype, type.shape.size(), count);
    Index position = 0;
    for (const Slot* page : pages) {
        decode_page(blobs, *page, entries, position, only);
        position += page->size;
    }
    return entries;
}

class PageScan final : public sparse::TaskCursor {
public:
    PageScan(const Blobs& blobs, std::shared_ptr<const Content> content, Region region,
             std::string name, std::optional<std::size_t> only)
        : blobs_(blobs),
          content_(std::move(content)),
          region_(std::move(region)),
          is_whole_(region_ == whole(content_->type.shape)),
          name_(std::move(name)),
          only_(only),
          last_key_(coordinate_key(sparse::last_corner(region_))),
          page_(content_->table.slots().floor(coordinate_key(sparse::first_corner(region_)))) {}

private:
    sparse::Task next_task() override {
        std::vector<const Slot*> pages;
        Index count = 0;
        for (; page_ != content_->table.slots().end() && page_->first <= last_key_; ++page_) {
            const Slot& page = *page_->second;
            if (!is_whole_ && !may_meet(page_->first, page.last_key, region_)) continue;
            if (count > 0 && count + page.size > sparse::batch_entries()) break;
            pages.push_back(&page);
            count += page.size;
        }
        if (pages.empty()) return {};
        return [this, pages = std::move(pages)] {
            const Entries entries = with_tensor_name(
                name_, [&] { return decode_pages(blobs_, pages, content_->type, only_); });
            return is_whole_ ? entries : sparse::within(entries, region_);
        };
    }

    const Blobs& blobs_;
    std::shared_ptr<const Content> content_;
    Region region_;
    bool is_whole_;
    std::string name_;
    std::optional<std::size_t> only_;
    std::string last_key_;
    SlotTable::Map::Iterator page_;
};

/// A place in the entries of a list of pages.
struct PageStream {
    std::vector<SlotPtr> pages;
    std::size_t next_page = 0;
    Entries entries;
    Index position = 0;
    Index count = 0;

    Index remaining() const { return count - position; }

    void refill(const Blobs& blobs, const TensorType& type) {
        if (remaining() > 0 || next_page == pages.size()) return;
        entries = decode_page(blobs, *pages[next_page++], type);
        position = 0;
        count = entries.count();
    }
};

class EntryDifferences final : public EntryCursor {
public:
    EntryDifferences(const Blobs& blobs, const Content& before, const Content& after)
        : blobs_(blobs), type_(after.type) {
        before.table.for_each_difference(
            after.table, [&](const std::string&, const SlotPtr& old, const SlotPtr& changed) {
                if (old) old_.pages.push_back(old);
                if (changed) new_.pages.push_back(changed);
            });
    }

    std::optional<Entries> next() override {
        while (true) {
            check_job();
            old_.refill(blobs_, type_);
            new_.refill(blobs_, type_);
            if (old_.remaining() == 0 && new_.remaining() == 0) return std::nullopt;
            if (old_.remaining() == 0) return take_rest(new_);
            Entries batch =
                new_.remaining() == 0 ? zeroed(take_rest(old_)) : merge_until_one_ends();
            if (batch.count() > 0) return batch;
        }
    }

private:
    static Entries take_rest(PageStream& stream) {
        const Index first = std::exchange(stream.position, stream.count);
        return stream.entries.slice(first, stream.count - first);
    }

    Entries merge_until_one_ends() {
        const std::size_t item = item_size(type_.dtype);
        const Entries out =
            Entries::allocate(type_.dtype, type_.shape.size(), old_.remaining() + new_.remaining());
        const auto value = [&](const PageStream& at) {
            return at.entries.values.data() + at.position * item;
        };
        Index count = 0;
        while (old_.remaining() > 0 && new_.remaining() > 0) {
            const int order =
                compare_entries(old_.entries, old_.position, new_.entries, new_.position);
            if (order < 0) {
                copy_entries(old_.entries, old_.position, 1, out, count);
                std::memset(out.values.mutable_data() + count++ * item, 0, item);
            } else if (order > 0 || std::memcmp(value(old_), value(new_), item) != 0) {
                copy_entries(new_.entries, new_.position, 1, out, count++);
            }
            old_.position += order <= 0 ? 1 : 0;
            new_.position += order >= 0 ? 1 : 0;
        }
        return out.slice(0, count);
    }

    const Blobs& blobs_;
    TensorType type_;
    PageStream old_;
    PageStream new_;
};

}  // namespace

Entries zeroed(const Entries& entries) {
    return {entries.coordinates, Array::zeros(entries.values.dtype(), {entries.count()})};
}

sparse::Cursor scan_pages(const Blobs& blobs, std::shared_ptr<const Content> content,
                          const Region& region, std::string name, std::optional<std::size_t> only) {
    if (is_empty(region)) return sparse::no_entries();
    return std::make_unique<PageScan>(blobs, std::move(content), region, std::move(name), only);
}

std::vector<SparseParts::Part> page_parts(const Blobs& blobs, const Content& content,
                                          const std::string& name) {
    std::vector<SparseParts::Part> parts;
    for (const auto& leaf : content.table.slots().leaves()) {
        const auto read = [&] {
            std::vector<const Slot*> pages;
            pages.reserve(leaf->size());
            for (const auto& [key, page] : *leaf) pages.push_back(page.get());
            return with_tensor_name(name, [&] { return decode_pages(blobs, pages, content.type); });
        };
        Index count = 0;
        for (const auto& [key, page] : *leaf) count += page->size;
        parts.push_back({leaf->identity, count, read});
    }
    return parts;
}

sparse::Cursor entry_differences(const Blobs& blobs, const Content& before, const Content& after) {
    return std::make_unique<EntryDifferences>(blobs, before, after);
}

Array PageLookup::values_at(const Entries& places) {
    const SlotTable::Map& pages = content_.table.slots();
    const std::size_t item = item_size(content_.type.dtype);
    Array values = Array::zeros(content_.type.dtype, {places.count()});
    for (Index i = 0; i < places.count() && !pages.empty();) {
        check_job();
        auto page = pages.floor(coordinate_key(sparse::coordinate_at(places, i)));
        if (page->second != page_) {
            entries_ = decode_page(blobs_, *page->second, content_.type);
            page_ = page->second;
            passed_ = 0;
        }
        const Index end = ++page == pages.end()
                              ? places.count()
                              : sparse::count_before(places, key_coordinate(page->first));
        for (const Index count = entries_.count(); i < end; ++i) {
            while (passed_ < count && compare_entries(entries_, passed_, places, i) < 0) ++passed_;
            if (passed_ == count || compare_entries(entries_, passed_, places, i) != 0) continue;
            std::memcpy(values.mutable_data() + i * item, entries_.values.data() + passed_ * item,
                        item);
        }
    }
    return values;
}

}  // namespace eindb::storage
