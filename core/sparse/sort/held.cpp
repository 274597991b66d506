// Sparse tensors that have been computed: pages of records, in memory and then in a spill file.

#include <algorithm>

#include "core/base/cache.h"
#include "core/sparse/cursors.h"
#include "core/sparse/operations.h"
#include "core/sparse/settled.h"
#include "core/sparse/sort/records.h"
#include "core/sparse/sorter.h"
#include "core/tensor/spill.h"

namespace eindb::sparse {
namespace {

struct HeldPage {
    Coordinate first;
    Coordinate last;
    Records records;  ///< Without bytes if spilled.
    std::uint64_t spill_offset = 0;
};

class HeldTensor final : public SparseTensor {
public:
    HeldTensor(DType dtype, Shape shape)
        : SparseTensor(dtype, std::move(shape)),
          format_(RecordFormat::for_shape(dtype, this->shape())) {}

    /// Only before the tensor is shared.
    void append(const Entries& entries) {
        const std::size_t bytes = format_.bytes_for(entries.count());
        HeldPage page{coordinate_at(entries, 0),
                      coordinate_at(entries, entries.count() - 1),
                      {allocate_held(bytes), entries.count()}};
        if (page.records.bytes) {
            format_.pack(entries, page.records.bytes.get());
        } else {
            if (!spill_) spill_ = create_spill_file();
            spill_->write(spill_size_, {format_.pack(entries).bytes.get(), bytes});
            page.spill_offset = std::exchange(spill_size_, spill_size_ + bytes);
        }
        pages_.push_back(std::move(page));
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
                const Records records = load(*current);
                if (!filters) return format_.unpack(records);
                const Index begin = format_.count_before(records, first);
                const Index end = format_.count_through(records, last);
                return within(format_.unpack(format_.slice(records, begin, end - begin)), region);
            };
        });
    }

    std::optional<Index> known_count() const override { return count_; }

    /// Decoded forms pay only for tensors large enough that a loop would notice decoding them.
    std::optional<std::uint64_t> content_space() const override {
        if (count_ < batch_entries()) return std::nullopt;
        return content_space_;
    }

private:
    Records load(const HeldPage& page) const {
        if (page.records.bytes) return page.records;
        const auto size = static_cast<Index>(format_.bytes_for(page.records.count));
        const Array bytes = load_spilled(*spill_, page.spill_offset,
                                         {spill_space_, page.spill_offset}, DType::uint8, {size});
        return {Buffer(bytes.owner(), bytes.mutable_data()), page.records.count};
    }

    RecordFormat format_;
    std::vector<HeldPage> pages_;
    Index count_ = 0;
    std::unique_ptr<SpillFile> spill_;
    std::uint64_t spill_size_ = 0;
    std::uint64_t spill_space_ = cache::new_space();
    std::uint64_t content_space_ = cache::new_space();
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

bool is_held(const Tensor& x) { return dynamic_cast<const HeldTensor*>(&x) != nullptr; }

SparsePtr zeros(DType dtype, Shape shape) {
    return std::make_shared<HeldTensor>(dtype, std::move(shape));
}

}  // namespace eindb::sparse
