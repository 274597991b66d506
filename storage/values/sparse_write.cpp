#include "storage/values/sparse_write.h"

#include "storage/values/add.h"
#include "storage/values/page.h"
#include "storage/values/page_writer.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

/// Merges ordered edits into the pages that they fall in, one open page at a time.
class PageEditor {
public:
    PageEditor(Blobs& blobs, const Content& target, WriteOp op, const Predecessor& predecessor)
        : blobs_(blobs),
          type_(target.type),
          pages_(target.table.slots()),
          op_(op),
          out_(blobs, target, predecessor),
          open_(pages_.end()),
          rest_(Entries::allocate(type_.dtype, type_.shape.size(), 0)) {}

    void apply(Entries edits) {
        while (edits.count() > 0) {
            move_to(pages_.floor(coordinate_key(sparse::coordinate_at(edits, 0))));
            const Page following = after(open_);
            const Index count = following == pages_.end()
                                    ? edits.count()
                                    : sparse::count_before(edits, key_coordinate(following->first));
            out_.add(sparse::without_zeros(merged(edits.slice(0, count))));
            edits = edits.slice(count, edits.count() - count);
        }
    }

    SlotTable::Changes finish() {
        move_to(pages_.end());
        return out_.finish();
    }

private:
    using Page = SlotTable::Map::Iterator;

    Page after(Page page) const { return page == pages_.end() ? page : ++page; }

    Entries take(const Page& page) {
        out_.drop(page->first);
        return decode_page(blobs_, *page->second, type_);
    }

    void move_to(const Page& page) {
        if (page == open_) return;
        if (open_ != pages_.end()) {
            out_.add(rest_);
            Page following = after(open_);
            const bool is_sliver = out_.waiting() > 0 && out_.waiting() < page_entries() / 4;
            if (is_sliver && following != page) {
                out_.add(take(following));
                ++following;
            }
            if (following != page) out_.end_page();
        }
        open_ = page;
        if (page != pages_.end()) rest_ = take(page);
    }

    /// `edits`, applied to the open page's entries up to the last of them.
    Entries merged(const Entries& edits) {
        if (rest_.count() == 0) return edits;
        const std::size_t item = item_size(type_.dtype);
        const Index old_count = rest_.count();
        const Index edit_count = edits.count();
        const Entries out =
            Entries::allocate(type_.dtype, type_.shape.size(), old_count + edit_count);
        Index count = 0;
        Index old = 0;
        for (Index edit = 0; edit < edit_count; ++edit, ++count) {
            const Index first = old;
            while (old < old_count && compare_entries(rest_, old, edits, edit) < 0) ++old;
            copy_entries(rest_, first, old - first, out, count);
            count += old - first;

            copy_entries(edits, edit, 1, out, count);
            if (old == old_count || compare_entries(rest_, old, edits, edit) != 0) continue;
            if (op_ == WriteOp::add) {
                add_elements(type_.dtype, out.values.mutable_data() + count * item,
                             rest_.values.data() + old * item, 1);
            }
            ++old;
        }
        rest_ = rest_.slice(old, old_count - old);
        return out.slice(0, count);
    }

    Blobs& blobs_;
    const TensorType& type_;
    const SlotTable::Map& pages_;
    WriteOp op_;
    PageWriter out_;
    Page open_;
    /// The entries of the open page that have not been passed on.
    Entries rest_;
};

Content cleared(Blobs& blobs, const Content& target, const Region& region) {
    if (region == whole(target.type.shape)) return target.with({});
    const sparse::Cursor removals = sparse::transformed(
        scan_pages(blobs, std::make_shared<const Content>(target), region, ""), zeroed);
    return target.with(write_page_entries(blobs, target, *removals, WriteOp::set));
}

}  // namespace

SlotTable write_page_entries(Blobs& blobs, const Content& target, EntryCursor& entries, WriteOp op,
                             const Predecessor& predecessor) {
    PageEditor editor(blobs, target, op, predecessor);
    while (std::optional<Entries> batch = entries.next()) editor.apply(std::move(*batch));
    return target.table.with(editor.finish());
}

SlotTable write_pages(Blobs& blobs, const Content& target, const Region& region,
                      const SparsePtr& values, WriteOp op, const Predecessor& predecessor) {
    if (is_empty(region)) return target.table.with({});
    sparse::Cursor entries = sparse::scan_all(*values);
    if (region != whole(target.type.shape)) {
        entries = sparse::transformed(std::move(entries), [&](const Entries& batch) {
            return sparse::placed_in(region, batch);
        });
    }
    return write_page_entries(blobs, op == WriteOp::set ? cleared(blobs, target, region) : target,
                              *entries, op, predecessor);
}

}  // namespace eindb::storage
