#include "storage/values/stored_tensor.h"

#include <tuple>
#include <utility>
#include <vector>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "storage/values/block.h"
#include "storage/values/block_blob.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

class StoredDense final : public StoredBlocks, public StoredTensor {
public:
    /// `described` lacks its table, which is made from the `source` that follows.
    template <class... Source>
    StoredDense(const Blobs& blobs, Content described, Options options, Source&&... source)
        : StoredBlocks(described.type.dtype, described.grid()),
          StoredTensor(blobs, std::move(options)),
          described_(std::move(described)),
          zones_(described_.zones()),
          table_(blobs, std::forward<Source>(source)...) {}

    Content content() const override { return described_.with(table_.whole()); }

    Array block(Index number) const override {
        return is_tiled(number) ? block_of(zones_.front(), number) : read(grid().region(number));
    }

    Array read(const Region& region) const override {
        if (is_tiled(region)) return BlockedTensor::read(region);
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        // Even a small region may cross many blocks, which are then loaded in parallel.
        std::vector<std::tuple<const Zone*, Grid::Overlap, SlotPtr>> missing;
        const auto copy = [&](const Array& block, const Grid::Overlap& overlap) {
            copy_elements(block.slice(overlap.in_cell), out.slice(overlap.in_region));
        };
        for (const Zone& zone : zones_) {
            zone.for_each_overlap(region, [&](const Grid::Overlap& overlap) {
                const SlotPtr slot = find(zone, overlap.number);
                const std::size_t length = zone.grid.cell_size(overlap.number) * item_size(dtype());
                if (const std::optional<Bytes> bytes =
                        slot ? block_at_hand(blobs_, slot, length) : Bytes()) {
                    copy(array_of(*bytes, dtype(), shape_of(zone.grid.region(overlap.number))),
                         overlap);
                } else {
                    missing.emplace_back(&zone, overlap, slot);
                }
            });
        }
        parallel_for(std::ssize(missing), [&](Index i) {
            const auto& [zone, overlap, slot] = missing[i];
            copy(block_in(slot, *zone, overlap.number), overlap);
        });
    }

    std::optional<Statistics> statistics(Index number) const override {
        return is_tiled(number) ? statistics_in(zones_.front(), number) : std::nullopt;
    }

    /// Only a tracked tensor has reads to record. But the call also announces that the statistics
    /// of those blocks are wanted next, and for many blocks it is cheaper to load the table whole.
    void count_as_read(const Region& region) const override {
        const Index blocks = grid().cells_within(region);
        with_tensor_name(options_.name, [&] { table_.expect_lookups(blocks); });
    }

    std::vector<Stretch> stretches() const override {
        std::vector<Stretch> found;
        if (!described_.packing.tail) return found;
        for (const Zone& zone : zones_)
            found.push_back({std::make_shared<ZoneBlocks>(*this, zone), zone.first_row});
        return found;
    }

    Cost cost_of_reading(const Region& region, const BlockFilter& skipped) const override {
        Cost cost;
        const Content all = with_tensor_name(options_.name, [&] { return content(); });
        for (const auto& [key, slot] : all.table.slots()) {
            check_job();
            if (!intersection(zones_.region(key), region)) continue;
            if (!is_in_tail(key) && skipped(zones_.front().number(key))) continue;
            // An outline does not know what a patched block takes.
            cost.stored_bytes += (slot->stored_bytes > 0 ? slot->stored_bytes : slot->size) +
                                 slot->notes.base.length;
            cost.value_bytes += slot->size;
        }
        return cost;
    }

private:
    class ZoneBlocks final : public StoredBlocks {
    public:
        ZoneBlocks(const StoredDense& whole, const Zone& zone)
            : StoredBlocks(whole.dtype(), zone.grid),
              whole_(whole.shared_from_this(), &whole),
              zone_(zone) {}

        Array block(Index number) const override { return whole_->block_of(zone_, number); }
        std::optional<Statistics> statistics(Index number) const override {
            return whole_->statistics_in(zone_, number);
        }
        Cost cost_of_reading(const Region& region, const BlockFilter& /*skipped*/) const override {
            return whole_->cost_of_reading(region, [](Index) { return false; });
        }

    private:
        std::shared_ptr<const StoredDense> whole_;
        const Zone& zone_;
    };

    std::optional<Statistics> statistics_in(const Zone& zone, Index number) const {
        if (!options_.offers_statistics) return std::nullopt;
        const Index elements = zone.grid.cell_size(number);
        const SlotPtr slot = find(zone, number);
        // Those of times describe their counts.
        const DType described = count_dtype(dtype());
        if (!slot) {
            Statistics zeros = Statistics::of_zeros(described, elements);
            zeros.listed = elements;
            return zeros;
        }
        // Appending zeros makes a block longer than its blob.
        if (!slot->is_plain() || slot->size != elements * item_size(dtype())) return std::nullopt;
        return with_tensor_name(options_.name,
                                [&] { return noted_statistics(slot->notes, described, elements); });
    }

    /// Whether the tiles that `region` meets hold no row of the tail.
    bool is_tiled(const Region& region) const {
        const std::optional<Tail>& tail = described_.packing.tail;
        return !tail || region[0].last() / grid().cell()[0] < tail->first_row / grid().cell()[0];
    }

    bool is_tiled(Index number) const {
        return !described_.packing.tail || is_tiled(grid().region(number));
    }

    SlotPtr find(const Zone& zone, Index number) const {
        return with_tensor_name(options_.name, [&] { return table_.find(zone.key(number)); });
    }

    Array block_of(const Zone& zone, Index number) const {
        return block_in(find(zone, number), zone, number);
    }

    Array block_in(const SlotPtr& slot, const Zone& zone, Index number) const {
        Shape extents = shape_of(zone.grid.region(number));
        const std::size_t length = element_count(extents) * item_size(dtype());
        const Bytes bytes =
            slot
                ? with_tensor_name(options_.name, [&] { return block_bytes(blobs_, slot, length); })
                : Bytes();
        return array_of(bytes, dtype(), std::move(extents));
    }

    Content described_;
    Zones zones_;
    LazyTable table_;
};

class StoredSparse final : public SparseParts, public StoredTensor {
public:
    StoredSparse(const Blobs& blobs, Content content, Options options)
        : SparseParts(content.type.dtype, content.type.shape),
          StoredTensor(blobs, std::move(options)),
          content_(std::move(content)) {}

    Content content() const override { return content_; }

    std::unique_ptr<EntryCursor> scan(const Region& region) const override {
        return scan_pages(blobs_, {shared_from_this(), &content_}, region, options_.name);
    }
    std::unique_ptr<EntryCursor> scan_column(std::size_t column) const override {
        return scan_pages(blobs_, {shared_from_this(), &content_}, whole(shape()), options_.name,
                          column);
    }
    std::optional<Index> known_count() const override { return content_.table.total_size(); }
    std::vector<Part> parts(const Region& /*used*/) const override {
        return page_parts(blobs_, content_, options_.name);
    }

private:
    Content content_;
};

}  // namespace

TensorPtr StoredTensor::tensor(const Blobs& blobs, Content content, Options options) {
    if (content.is_sparse())
        return std::make_shared<StoredSparse>(blobs, std::move(content), std::move(options));
    return std::make_shared<StoredDense>(blobs, content.with({}), std::move(options),
                                         content.table);
}

TensorPtr StoredTensor::committed(const Blobs& blobs, const VersionPtr& version, TableDetail detail,
                                  Options options) {
    if (version->is_sparse())
        return tensor(blobs, Content::of(*version, SlotTable::of(blobs, *version)),
                      std::move(options));
    return std::make_shared<StoredDense>(blobs, Content::of(*version, {}), std::move(options),
                                         version, detail);
}

DensePtr dense_values(const Blobs& blobs, Content content, const Shape& shape) {
    content.type.shape = shape;
    return dense_view(StoredTensor::tensor(blobs, std::move(content), {}));
}

const StoredTensor* StoredTensor::behind(const Tensor& tensor, const Blobs& blobs) {
    const auto* stored = dynamic_cast<const StoredTensor*>(&tensor);
    return stored != nullptr && &stored->blobs_ == &blobs ? stored : nullptr;
}

}  // namespace eindb::storage
