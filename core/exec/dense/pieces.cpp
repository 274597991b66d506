#include "core/exec/dense/pieces.h"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/grid.h"
#include "core/base/parallel.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/grain.h"

namespace eindb::dense {
namespace {

class PiecewiseTensor final : public DenseTensor {
public:
    PiecewiseTensor(DensePtr tensor, Grid grid, const Buffer& buffer)
        : DenseTensor(tensor->dtype(), tensor->shape()),
          tensor_(std::move(tensor)),
          grid_(std::move(grid)),
          values_(Array::over(dtype(), shape(), buffer)),
          pieces_(grid_.size()),
          remaining_(grid_.size()) {}

    Shape grain() const override { return Shape(rank(), 1); }

    Array read(const Region& region) const override {
        // In `x - x.max(1)`, each box of `x` reads all the pieces. Checking them every time would
        // take quadratic time.
        if (remaining_ > 0) complete(region);
        return values_.slice(region);
    }

private:
    struct Piece {
        std::mutex mutex;
        std::atomic<bool> is_done = false;
    };

    void complete(const Region& region) const {
        std::vector<Index> missing;
        grid_.for_each_overlap(region, [&](const Grid::Overlap& overlap) {
            if (!pieces_[overlap.number].is_done) missing.push_back(overlap.number);
        });
        // Threads that want the same pieces share them out, and only then wait for one another.
        if (missing.size() > 1) {
            parallel_for(std::ssize(missing), [&](Index i) {
                const std::unique_lock lock(pieces_[missing[i]].mutex, std::try_to_lock);
                if (lock) compute(missing[i]);
            });
        }
        for (const Index number : missing) {
            const std::scoped_lock lock(pieces_[number].mutex);
            compute(number);
        }
    }

    /// The caller has locked the piece.
    void compute(Index number) const {
        if (pieces_[number].is_done) return;
        const Region region = grid_.region(number);
        tensor_->read_into(region, values_.slice(region));
        pieces_[number].is_done = true;
        --remaining_;
    }

    DensePtr tensor_;
    Grid grid_;
    Array values_;
    mutable std::vector<Piece> pieces_;
    mutable std::atomic<Index> remaining_;
};

}  // namespace

DensePtr in_pieces(DensePtr tensor, Index elements) {
    if (element_count(band_cell(tensor->shape(), tensor->grain())) > elements) return nullptr;
    Grid grid = Grid::sequential(tensor->shape(), elements);
    const Buffer buffer = allocate_if_room(byte_count(tensor->dtype(), tensor->shape()));
    if (!buffer) return nullptr;
    return std::make_shared<PiecewiseTensor>(std::move(tensor), std::move(grid), buffer);
}

}  // namespace eindb::dense
