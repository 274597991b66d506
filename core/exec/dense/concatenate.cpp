#include "core/exec/dense/concatenate.h"

#include "core/tensor/grain.h"

namespace eindb::dense {
namespace {

class ConcatenatedTensor final : public DenseTensor {
public:
    ConcatenatedTensor(const TensorType& type, std::vector<DensePtr> parts, Seams seams)
        : DenseTensor(type.dtype, type.shape), parts_(std::move(parts)), seams_(std::move(seams)) {}

    Array read(const Region& region) const override {
        const Range& range = region[seams_.axis];
        const std::size_t first = seams_.part_at(range.start);
        if (first == seams_.part_at(range.last()))
            return parts_[first]->read(seams_.within(first, region));
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        const Range& range = region[seams_.axis];
        for (Index done = 0; done < range.count;) {
            const std::size_t part = seams_.part_at(range.at(done));
            const Region positions = seams_.positions_in(part, region);
            parts_[part]->read_into(seams_.within(part, region), out.slice(positions));
            done += positions[seams_.axis].count;
        }
    }

private:
    std::vector<DensePtr> parts_;
    Seams seams_;
};

}  // namespace

DensePtr concatenate(const TensorType& type, std::vector<DensePtr> parts, const Seams& seams,
                     const Region& window) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const Region needed = seams.within(i, window);
        if (!is_empty(needed)) parts[i] = in_row_major(parts[i], needed);
    }
    return std::make_shared<ConcatenatedTensor>(type, std::move(parts), seams);
}

}  // namespace eindb::dense
