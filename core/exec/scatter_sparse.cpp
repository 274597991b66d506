#include <algorithm>
#include <cstring>

#include "core/base/job.h"
#include "core/exec/scatter_reduce.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/cursors.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// Folds each run of ordered entries that have one coordinate, with the zeros that it lacks.
class RunFolder {
public:
    /// `sizes` says how many slices each bin along `axis` has.
    RunFolder(ScatterKernel kernel, std::size_t axis, const std::vector<Index>& sizes,
              SparseWriter& out)
        : kernel_(kernel), axis_(axis), sizes_(sizes), out_(out) {}

    /// The last run of a batch stays open, since the next may go on with it.
    void add(const Entries& entries) {
        const std::size_t rank = entries.coordinates.shape()[0];
        if (open_ && sparse::coordinate_at(*open_, 0) != sparse::coordinate_at(entries, 0)) close();
        sparse::Positions starts = sparse::group_starts(entries, rank);
        const Index runs = std::ssize(starts) - 1;
        const Buffer states = allocate_buffer(runs * kernel_.state_bytes);
        kernel_.start(states.get(), runs);

        std::vector<Index> bins(entries.count());
        std::vector<Index> zeros(runs);
        for (Index run = 0; run < runs; ++run) {
            std::fill(bins.begin() + starts[run], bins.begin() + starts[run + 1], run);
            const Index unseen =
                run == 0 && open_ ? open_zeros_ : sizes_[entries.axis(axis_)[starts[run]]];
            zeros[run] = unseen - (starts[run + 1] - starts[run]);
        }
        if (open_) std::memcpy(states.get(), open_state_.get(), kernel_.state_bytes);
        kernel_.add(states.get(), bins.data(), 0, entries.values.data(), entries.count(), 1);

        starts.pop_back();
        const Entries results = sparse::take(entries, starts);
        write(results.slice(0, runs - 1), states.get(), zeros.data());
        open_ = results.slice(runs - 1, 1);
        open_state_ = Buffer(states, states.get() + (runs - 1) * kernel_.state_bytes);
        open_zeros_ = zeros.back();
    }

    void close() {
        if (open_) write(*open_, open_state_.get(), &open_zeros_);
        open_.reset();
    }

private:
    void write(const Entries& places, const std::byte* states, const Index* zeros) const {
        if (places.count() == 0) return;
        const Array values = Array::allocate(folded_dtype(places.values.dtype()), {places.count()});
        kernel_.finish(states, zeros, values.mutable_data(), places.count());
        const Entries filled = sparse::without_zeros({places.coordinates, values});
        if (filled.count() > 0) out_.write(filled);
    }

    ScatterKernel kernel_;
    std::size_t axis_;
    const std::vector<Index>& sizes_;
    SparseWriter& out_;
    std::optional<Entries> open_;
    Buffer open_state_;
    Index open_zeros_ = 0;
};

}  // namespace

SparsePtr scatter_reduce(const SparseTensor& x, std::size_t axis, const DenseTensor& bins,
                         Index size, Fold fold) {
    const Array numbers = read_all(bins);
    const Reservation memory = Reservation::require(size * sizeof(Index), "the groups");
    std::vector<Index> sizes(size);
    for (const Index bin : std::span(numbers.data<Index>(), numbers.size())) ++sizes[bin];

    const auto to_bins = [&](const Entries& entries) {
        const Index count = entries.count();
        Entries moved{Array::allocate(DType::int64, entries.coordinates.shape()), entries.values};
        copy_elements(entries.coordinates, moved.coordinates);
        for (Index& number : std::span(moved.mutable_axis(axis), count)) {
            number = numbers.data<Index>()[number];
        }
        return moved;
    };
    Shape shape = x.shape();
    shape[axis] = size;
    const sparse::Cursor sorted =
        sparse::sorted(sparse::transformed(sparse::scan_all(x), to_bins), x.dtype(), shape);

    const auto writer = sparse::scratch_writer(folded_dtype(x.dtype()), shape);
    RunFolder folder(scatter_kernel(fold, x.dtype()), axis, sizes, *writer);
    while (const std::optional<Entries> entries = sorted->next()) {
        check_job();
        folder.add(*entries);
    }
    folder.close();
    return writer->finish();
}

}  // namespace eindb
