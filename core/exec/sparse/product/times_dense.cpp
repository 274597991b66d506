// A sparse tensor times a dense one. If the entries come row by row of the result, each row gathers
// its terms. If not, they are scattered into the result, and sorted only when that does not fit.

#include "core/base/parallel.h"
#include "core/exec/sparse/math/lookup.h"
#include "core/exec/sparse/product/product.h"
#include "core/exec/sparse/product/row_kernels.h"
#include "core/exec/sparse/product/stripes.h"
#include "core/exec/sparse/replayed.h"
#include "core/exec/sparse/views/view.h"
#include "core/kernels/table.h"
#include "core/tensor/traverse.h"

namespace eindb::sparse {
namespace {

/// The row-major offsets of `region`, if they have no gaps.
std::optional<Range> as_one_run(const Region& region, const Shape& shape) {
    const Range run = offsets_spanned(region, shape);
    return run.count == element_count(shape_of(region)) ? std::optional(run) : std::nullopt;
}

/// Computes any rows of the product from the entries in them.
class RowGatherer {
public:
    RowGatherer(SparsePtr a, std::shared_ptr<const DenseLookup> b, ProductRoles roles)
        : a_(std::move(a)), b_(std::move(b)), roles_(std::move(roles)) {}

    const SparseTensor& a() const { return *a_; }
    const ProductRoles& roles() const { return roles_; }
    Index batch_size(Index width) const { return b_->batch_size(width); }

    /// The `right` part of every row of `b`, if it can be used where it lies.
    std::optional<DenseOperand> in_place(const Region& right) const {
        const Array* const b = b_->in_memory();
        if (b == nullptr || !fits_columns(pick(b->shape(), roles_.b_keys))) return std::nullopt;
        const Shape row = pick(b->shape(), roles_.b_right);
        const std::optional<Range> run = as_one_run(right, row);
        if (!run) return std::nullopt;
        return DenseOperand{b->data() + run->start * item_size(b->dtype()), element_count(row),
                            run->count};
    }

    /// Adds each entry's terms to the row of `out` that `rows` gives for it.
    void accumulate(const Entries& entries, const std::vector<Index>& rows, const Region& right,
                    const Array& out) const {
        if (const std::optional<DenseOperand> dense = in_place(right)) {
            const Shape strides = strides_over(a_->shape(), roles_.a_keys);
            return gather(compress(rows, offsets_of(entries, strides), entries.values), *dense,
                          out);
        }
        const Index width = element_count(shape_of(right));
        for (Index first = 0, size = batch_size(width); first < entries.count(); first += size) {
            const Entries part = entries.slice(first, std::min(size, entries.count() - first));
            const Array terms = b_->gather(part, right);
            std::vector<Index> own_rows(part.count());
            std::iota(own_rows.begin(), own_rows.end(), 0);
            const auto begin = rows.begin() + first;
            gather(compress({begin, begin + part.count()}, own_rows, part.values),
                   {terms.data(), width, width}, out);
        }
    }

    Array read(const Region& region) const {
        const Region right = pick(region, roles_.right);
        const Region source = roles_.a_region(*a_, region);
        const Shape strides = strides_over(shape_of(source), roles_.rows);
        const Index size = batch_size(element_count(shape_of(right)));
        Array out = Array::zeros(a_->dtype(), shape_of(region));
        const Cursor cursor = size > batch_entries() ? rebatched(a_->scan(source), size, size)
                                                     : rebatched(a_->scan(source));
        while (const std::optional<Entries> batch = cursor->next()) {
            accumulate(*batch, offsets_of(relative_to(source, *batch), strides), right, out);
        }
        return out;
    }

private:
    static void gather(const RowBlock& block, DenseOperand dense, const Array& out) {
        RowKernels::of(out.dtype()).gather(RowSlice::of(block), dense, 0, out.mutable_data());
    }

    SparsePtr a_;
    std::shared_ptr<const DenseLookup> b_;
    ProductRoles roles_;
};

class GatheredDense final : public DenseTensor {
public:
    GatheredDense(RowGatherer gatherer, Shape shape, std::optional<RowBlocks> blocks)
        : DenseTensor(gatherer.a().dtype(), std::move(shape)),
          gatherer_(std::move(gatherer)),
          blocks_(std::move(blocks)) {
        const ProductRoles& roles = gatherer_.roles();
        if (blocks_ && cell_count(pick(this->shape(), roles.right)) == 1) {
            stripes_ =
                Stripes::of(*blocks_, element_count(pick(gatherer_.a().shape(), roles.a_inner)));
        }
    }

    Array read(const Region& region) const override {
        if (!blocks_) return gatherer_.read(region);
        const ProductRoles& roles = gatherer_.roles();
        const auto rows = as_one_run(pick(region, roles.rows), pick(shape(), roles.rows));
        const std::optional<DenseOperand> dense = gatherer_.in_place(pick(region, roles.right));
        if (!rows || !dense) return gatherer_.read(region);

        const std::vector<Index> cuts = cuts_of(*rows);
        Array out = Array::zeros(dtype(), shape_of(region));
        parallel_for(std::ssize(cuts) - 1, [&](Index i) {
            if (stripes_)
                return stripes_->gather(cuts[i], cuts[i + 1], dense->data, rows->start, out);
            std::vector<RowSlice> share;
            find_rows(*blocks_, cuts[i], cuts[i + 1], share);
            for (const RowSlice& slice : share) {
                RowKernels::of(dtype()).gather(slice, *dense, rows->start, out.mutable_data());
            }
        });
        return out;
    }

private:
    /// Long rows make few boxes, so the work in each is shared too. Shares begin with the first
    /// row of a block; the last number is where they end.
    std::vector<Index> cuts_of(const Range& rows) const {
        std::vector<RowSlice> slices;
        find_rows(*blocks_, rows.start, rows.last() + 1, slices);
        const Index least = stripes_ ? stripes_->worthwhile_entries() : 1;
        std::vector<Index> cuts{rows.start};
        Index entries = 0;
        for (const RowSlice& slice : slices) {
            const Index row = slice.block->rows[slice.first_row];
            if (entries >= least && row > cuts.back()) {
                cuts.push_back(row);
                entries = 0;
            }
            entries += slice.count();
        }
        cuts.push_back(rows.last() + 1);
        return cuts;
    }

    RowGatherer gatherer_;
    std::optional<RowBlocks> blocks_;
    std::optional<Stripes> stripes_;
};

/// Only the rows that have entries: einsum's intermediate, when most rows have none.
class GatheredSparse final : public SparseTensor {
public:
    GatheredSparse(RowGatherer gatherer, Shape shape)
        : SparseTensor(gatherer.a().dtype(), std::move(shape)), gatherer_(std::move(gatherer)) {}

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        const ProductRoles& roles = gatherer_.roles();
        const auto reader = std::make_shared<GroupReader>(
            gatherer_.a().scan(roles.a_region(gatherer_.a(), region)), roles.rows.size());
        return chained_tasks([this, self = shared_from_this(), reader, region]() -> TaskSource {
            std::optional<GroupReader::Groups> groups = reader->next();
            return groups ? tasks_for(*std::move(groups), region) : TaskSource();
        });
    }

private:
    /// Short rows go several to a task, and a wide one goes in several boxes.
    TaskSource tasks_for(GroupReader::Groups groups, const Region& region) const {
        const ProductRoles& roles = gatherer_.roles();
        const Region right = pick(region, roles.right);
        const Grid boxes = Grid::sequential(shape_of(right), batch_entries());
        const Index rows_per_task =
            std::max<Index>(batch_entries() / element_count(shape_of(right)), 1);
        Positions starts = group_starts(groups.entries, roles.rows.size());
        return [=, this, groups = std::move(groups), starts = std::move(starts), row = Index{0},
                box = Index{0}]() mutable -> Task {
            if (row + 1 == std::ssize(starts)) return {};
            const Index end = std::min(row + rows_per_task, std::ssize(starts) - 1);
            const Entries entries = groups.entries.slice(starts[row], starts[end] - starts[row]);
            const Region part = subregion(right, boxes.region(box));
            if (++box == boxes.size()) {
                box = 0;
                row = end;
            }
            return [this, entries, part, oversized = groups.oversized] {
                return compute(entries, oversized, part);
            };
        };
    }

    Entries compute(const Entries& entries, bool oversized, const Region& right) const {
        const Axes& row_axes = gatherer_.roles().rows;
        Positions starts = group_starts(entries, row_axes.size());
        std::vector<Index> rows(entries.count());
        for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
            std::fill(rows.begin() + starts[row], rows.begin() + starts[row + 1], row);
        }
        starts.pop_back();
        Array values;
        if (oversized) {
            const Region row =
                at_prefix(Region(row_axes.size()), prefix_at(entries, 0, row_axes.size()));
            values = gatherer_.read(joined(row, right));
        } else {
            values = Array::zeros(dtype(), joined({std::ssize(starts)}, shape_of(right)));
            gatherer_.accumulate(entries, rows, right, values);
        }
        return without_zeros(spread(with_axes(take(entries, starts), row_axes), right, values));
    }

    RowGatherer gatherer_;
};

/// Null if the result or `b` cannot be held.
DensePtr scattered(const Untransposed& a, const DenseLookup& b, const ProductRoles& roles,
                   const Shape& shape, Layout layout) {
    const DType dtype = a.tensor->dtype();
    const Index width = element_count(pick(shape, roles.right));
    auto room = ScatterRoom::attempt(*a.tensor, pick(shape, roles.rows),
                                     static_cast<double>(width) * item_size(dtype), layout);
    const Array* const dense = room ? b.in_memory() : nullptr;
    if (dense == nullptr) return nullptr;

    const RowKernels& kernels = RowKernels::of(dtype);
    const Index partitions = room->partitions;
    const Index size = element_count(shape);
    const std::size_t item = item_size(dtype);
    const Buffer tables = allocate_buffer(std::move(room->memory));
    const auto at = [&](Index partition, Index offset) {
        return tables.get() + (partition * size + offset) * item;
    };
    parallel_for(partitions, [&](Index partition) {
        std::fill(at(partition, 0), at(partition, size), std::byte{0});
    });

    const Axes place = inverse_of(a.order);
    for_each_slice(*a.tensor, pick(place, roles.a_keys), pick(place, roles.rows), partitions,
                   [&](Index partition, const RowSlice& slice) {
                       kernels.scatter(slice, {dense->data(), width, width}, at(partition, 0));
                   });
    const Index stretch = box_elements(dtype);
    parallel_for(ceil_div(size, stretch), [&](Index i) {
        const Shape piece{std::min(stretch, size - i * stretch)};
        const auto part = [&](Index partition) {
            return Array::over(dtype, piece, Buffer(tables, at(partition, i * stretch)));
        };
        for (Index partition = 1; partition < partitions; ++partition) {
            copy_elements(apply_kernel(add_kernel(dtype), {part(0), part(partition)}, dtype),
                          part(0));
        }
    });
    return array_tensor(Array::over(dtype, shape, tables));
}

}  // namespace

TensorPtr sparse_times_dense(const SparsePtr& a, const DensePtr& b, const ProductRoles& roles,
                             Layout layout) {
    const Shape shape = roles.result_shape(*a, *b);
    const Untransposed source = untransposed(a);
    const bool in_order = source.order == all_axes(a->rank());
    // A scatter needs all of `b` at once, so without a count it presumes enough entries for that.
    const std::optional<Index> expected =
        a->known_count() || in_order ? a->known_count() : batch_entries() * 16;
    const auto lookup = std::make_shared<const DenseLookup>(b, roles.a_keys, expected);
    if (!in_order) {
        if (DensePtr result = scattered(source, *lookup, roles, shape, layout)) return result;
    }
    if (layout == Layout::sparse) {
        return std::make_shared<GatheredSparse>(RowGatherer(a, lookup, roles), shape);
    }
    // Cached columns number the inner axes alone, which name a row of `b` only without a batch.
    const bool cacheable = roles.a_keys == roles.a_inner && lookup->in_memory() != nullptr;
    const SparsePtr rows = ReplayedTensor::seekable(a);
    return std::make_shared<GatheredDense>(
        RowGatherer(rows, lookup, roles), shape,
        cacheable ? cached_rows(*rows, roles.rows.size()) : std::nullopt);
}

}  // namespace eindb::sparse
