#include "storage/values/page_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/job.h"
#include "core/tensor/entries.h"
#include "storage/values/page.h"

namespace eindb::storage {
namespace {

constexpr Index most_pages_in_memory = 32;
constexpr std::size_t pages_per_write = 64;

}  // namespace

// A page is cut only once half of the next has come, so that a split leaves no sliver.
PageWriter::PageWriter(Blobs& blobs, DType dtype, std::size_t rank)
    : blobs_(blobs), buffer_(Entries::allocate(dtype, rank, page_entries() * 3 / 2)) {}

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

    std::shared_ptr<void> reservation;
    if (emitted_++ < most_pages_in_memory)
        reservation = blobs_.reserve_memory(page.size + sizeof(Slot));
    if (reservation) {
        const auto length = static_cast<std::uint32_t>(page.size);
        changes_[bounds.first_key] =
            std::make_shared<const Slot>(Slot{.memory = std::move(page),
                                              .reservation = std::move(reservation),
                                              .size = bounds.count,
                                              .stored_bytes = length,
                                              .last_key = std::move(bounds.last_key)});
        return;
    }
    queued_.push_back(std::move(page));
    queued_bounds_.push_back(std::move(bounds));
    if (queued_.size() == pages_per_write) write_queued();
}

void PageWriter::write_queued() {
    std::vector<LeasePtr> leases = blobs_.write_pages(queued_);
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
