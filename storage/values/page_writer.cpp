#include "storage/values/page_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/job.h"
#include "core/tensor/entries.h"
#include "storage/values/block_blob.h"
#include "storage/values/page.h"

namespace eindb::storage {
namespace {

constexpr Index most_pages_in_memory = 32;
constexpr std::size_t pages_per_write = 64;

}  // namespace

// A page is cut only once half of the next has come, so that a split leaves no sliver.
PageWriter::PageWriter(Blobs& blobs, const Content& target, Predecessor predecessor)
    : blobs_(blobs),
      target_(target),
      predecessor_(std::move(predecessor)),
      buffer_(
          Entries::allocate(target.type.dtype, target.type.shape.size(), page_entries() * 3 / 2)) {}

void PageWriter::add(const Entries& entries) {
    for (Index first = 0; first < entries.count();) {
        const Index count = std::min(entries.count() - first, buffer_.count() - waiting_);
        copy_entries(entries, first, count, buffer_, waiting_);
        first += count;
        waiting_ += count;
        if (waiting_ == buffer_.count()) emit(page_entries());
    }
}

void PageWriter::end_page() {
    if (waiting_ > 0) emit(waiting_);
}

void PageWriter::emit(Index count) {
    check_job();
    Bytes page = encode_page(buffer_.slice(0, count));
    Bounds bounds{coordinate_key(sparse::coordinate_at(buffer_, 0)),
                  coordinate_key(sparse::coordinate_at(buffer_, count - 1)),
                  static_cast<std::uint32_t>(count)};
    waiting_ -= count;
    copy_entries(buffer_, count, waiting_, buffer_, 0);

    SlotPtr same = predecessor_.slot_for(target_, bounds.first_key);
    if (same && same->size == bounds.count && same->last_key == bounds.last_key &&
        holds_bytes(blobs_, *same, page.span())) {
        changes_[bounds.first_key] = std::move(same);
        return;
    }
    std::shared_ptr<void> reservation;
    if (emitted_++ < most_pages_in_memory)
        reservation = blobs_.reserve_memory(page.size + sizeof(Slot));
    if (reservation) {
        const auto length = static_cast<std::uint32_t>(page.size);
        changes_[bounds.first_key] =
            std::make_shared<const Slot>(Slot{.memory = std::move(page),
                                              .hold = std::move(reservation),
                                              .size = bounds.count,
                                              .stored_bytes = length,
                                              .last_key = std::move(bounds.last_key)});
        return;
    }
    queued_.push_back({std::move(page), target_.type.dtype, target_.type.shape.size(), count});
    queued_bounds_.push_back(std::move(bounds));
    if (queued_.size() == pages_per_write) write_queued();
}

void PageWriter::write_queued() {
    std::vector<LeasePtr> leases = blobs_.write_pages(queued_, target_.packing.compression);
    for (std::size_t i = 0; i < leases.size(); ++i) {
        Bounds& bounds = queued_bounds_[i];
        changes_[bounds.first_key] =
            Slot::over(std::move(leases[i]), bounds.count, std::move(bounds.last_key));
    }
    queued_.clear();
    queued_bounds_.clear();
}

SlotTable::Changes PageWriter::finish() {
    end_page();
    write_queued();
    return {changes_.begin(), changes_.end()};
}

}  // namespace eindb::storage
