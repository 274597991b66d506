// Sparse tensors that have been computed: pages of records, in memory or spilled.

#include <algorithm>

#include "core/exec/sparse/sort/records.h"
#include "core/exec/sparse/sorter.h"
#include "core/memory/buffer_pool.h"
#include "core/memory/cache.h"
#include "core/tensor/cursors.h"
#include "core/tensor/sparse_parts.h"

namespace eindb::sparse {
namespace {

struct HeldPage {
    Coordinate first;
    Coordinate last;
    HeldBuffer records;
    Index count = 0;
    std::uint64_t space = cache::new_space();

    Records load() const { return {records.load(0, records.size()), count}; }
};

class HeldTensor final : public SparseParts {
public:
    HeldTensor(DType dtype, Shape shape)
        : SparseParts(dtype, std::move(shape)),
          format_(RecordFormat::for_shape(dtype, this->shape())) {}

    /// Only before the tensor is shared.
    void append(const Entries& entries) {
        const Index count = entries.count();
        const HeldBuffer records = pool_.allocate(format_.bytes_for(count));
        records.fill([&](std::byte* out) { format_.pack(entries, out); });
        pages_.push_back(
            {coordinate_at(entries, 0), coordinate_at(entries, count - 1), records, count});
        count_ += entries.count();
    }

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        const Coordinate first = first_corner(region);
        const Coordinate last = last_corner(region);
        auto page = std::partition_point(pages_.begin(), pages_.end(),
                                         [&](const HeldPage& p) { return p.last < first; });
        const bool filters = region != whole(shape());
        return from_tasks([=, this, self = shared_from_this()]() mutable -> Task {
            if (page == pages_.end() || last < page->first) return {};
            return [&, this, current = page++] {
                const Records records = current->load();
                if (!filters) return format_.unpack(records);
                const Index begin = format_.count_before(records, first);
                const Index end = format_.count_through(records, last);
                return within(format_.unpack(format_.slice(records, begin, end - begin)), region);
            };
        });
    }

    bool is_materialized() const override { return true; }
    std::optional<Index> known_count() const override { return count_; }

    /// Decoded forms pay only for tensors large enough that a loop would notice decoding them.
    std::vector<Part> parts(const Region& /*used*/) const override {
        if (count_ < batch_entries()) return {};
        std::vector<Part> all;
        all.reserve(pages_.size());
        for (const HeldPage& page : pages_) {
            all.push_back(
                {page.space, page.count, [this, &page] { return format_.unpack(page.load()); }});
        }
        return all;
    }

private:
    RecordFormat format_;
    std::vector<HeldPage> pages_;
    Index count_ = 0;
    BufferPool pool_;
};

class HeldWriter final : public SparseWriter {
public:
    HeldWriter(DType dtype, const Shape& shape)
        : tensor_(std::make_shared<HeldTensor>(dtype, shape)) {}

    void write(const Entries& entries) override {
        for (Index first = 0; first < entries.count(); first += batch_entries()) {
            tensor_->append(
                entries.slice(first, std::min(batch_entries(), entries.count() - first)));
        }
    }

    SparsePtr finish() override { return std::move(tensor_); }

private:
    std::shared_ptr<HeldTensor> tensor_;
};

}  // namespace

std::unique_ptr<SparseWriter> scratch_writer(DType dtype, const Shape& shape) {
    return std::make_unique<HeldWriter>(dtype, shape);
}

SparsePtr held(Cursor source, DType dtype, const Shape& shape) {
    source = rebatched(std::move(source));
    auto tensor = std::make_shared<HeldTensor>(dtype, shape);
    while (const std::optional<Entries> batch = source->next()) tensor->append(*batch);
    return tensor;
}

}  // namespace eindb::sparse
