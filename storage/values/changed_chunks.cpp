#include "storage/values/changed_chunks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>

#include "core/base/job.h"
#include "core/tensor/entries.h"
#include "core/tensor/grain.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {
namespace {

/// Fills the vector `out` with the elements from row-major `offset` on, box by box.
void read_stretch(const DenseTensor& values, Index offset, const Array& out) {
    const Shape& shape = values.shape();
    const Shape strides = row_major_strides(shape);
    for (Index done = 0; done < out.size();) {
        const Coordinate at = unravel(offset + done, shape);
        Region box = whole(shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const Index fitting =
                std::min((out.size() - done) / strides[axis], shape[axis] - at[axis]);
            const bool spans = fitting > 0 && (offset + done) % strides[axis] == 0;
            box[axis] = {at[axis], spans ? fitting : 1};
            if (spans) break;
        }
        const Index count = element_count(shape_of(box));
        values.read_into(box, out.slice({{done, count}}).reshaped(shape_of(box)));
        done += count;
    }
}

/// Finds the chunks that differ, block by block, and then reads those in row-major order. A chunk
/// may cross many tiles, so it waits until every block that could reach it has been seen.
class ChunkFinder {
public:
    ChunkFinder(const Blobs& blobs, const Content& before, const Content& after, Index chunk_bytes,
                const ChunkVisitor& visit)
        : grid_(after.grid()),
          old_values_(dense_values(blobs, before, after.type.shape)),
          new_values_(dense_values(blobs, after, after.type.shape)),
          strides_(row_major_strides(after.type.shape)),
          item_(static_cast<Index>(item_size(after.type.dtype))),
          chunk_(chunk_bytes / item_),
          visit_(visit) {}

    /// Regions come in the order of their first elements.
    void compare(const Region& region) {
        if (offset_of(sparse::first_corner(region)) > reach_) flush();
        changed_ = marks_.empty() ? region : hull(changed_, region);
        reach_ = std::max(reach_, offset_of(sparse::last_corner(region)));

        const Array old_part = old_values_->read(region).contiguous();
        const Array new_part = new_values_->read(region).contiguous();
        // The trailing axes along which the region is one stretch of the whole.
        Shape stretches = shape_of(region);
        Index length = 1;
        for (std::size_t axis = stretches.size(); axis-- > 0;) {
            length *= std::exchange(stretches[axis], 1);
            if (region[axis].count != grid_.shape()[axis]) break;
        }
        const Index corner = offset_of(sparse::first_corner(region));
        Coordinate at(region.size());
        Index position = 0;
        do {
            compare_stretch(corner + offset_of(at), length, old_part.data() + position * item_,
                            new_part.data() + position * item_);
            position += length;
        } while (advance(at, stretches));
    }

    void flush() {
        if (marks_.empty()) return;
        const DensePtr values = in_reading_order();
        for (const auto& [word, bits] : std::exchange(marks_, {})) {
            check_job();
            for (std::uint64_t left = bits; left != 0;) {
                const int first = std::countr_zero(left);
                const int count = std::countr_one(left >> first);
                left = first + count == word_bits ? 0 : left >> (first + count) << (first + count);
                visit_chunks(*values, word * word_bits + first, count);
            }
        }
    }

private:
    static constexpr int word_bits = 64;

    Index offset_of(const Coordinate& at) const {
        return std::inner_product(at.begin(), at.end(), strides_.begin(), Index{0});
    }

    void compare_stretch(Index offset, Index length, const std::byte* old_bytes,
                         const std::byte* new_bytes) {
        for (Index done = 0; done < length;) {
            const Index chunk = (offset + done) / chunk_;
            const Index count = std::min((chunk + 1) * chunk_ - (offset + done), length - done);
            if (chunk >= next_chunk_ &&
                std::memcmp(old_bytes + done * item_, new_bytes + done * item_, count * item_) != 0)
                marks_[chunk / word_bits] |= std::uint64_t{1}
                                             << static_cast<unsigned>(chunk % word_bits);
            done += count;
        }
    }

    /// About the bytes of the tiles that the marked chunks cross.
    Index bytes_around_changes() const {
        Shape around = shape_of(changed_);
        for (std::size_t axis = 0; axis < around.size(); ++axis) {
            const Index margin =
                ceil_div(chunk_ / strides_[axis], grid_.cell()[axis]) * grid_.cell()[axis];
            around[axis] = std::min(around[axis] + 2 * margin, grid_.shape()[axis]);
        }
        return element_count(around) * item_;
    }

    /// The new values, of which the marked chunks are cheap to read in order.
    DensePtr in_reading_order() const {
        if (grid_.is_sequential() || stays_cached(bytes_around_changes())) return new_values_;
        const Index first = marks_.begin()->first * word_bits * chunk_;
        const Index end = (marks_.rbegin()->first + 1) * word_bits * chunk_;
        Region rows = whole(grid_.shape());
        rows[0].start = first / strides_[0];
        rows[0].count = std::min(ceil_div(end, strides_[0]), grid_.shape()[0]) - rows[0].start;

        // A few chunks are read from their tiles, rather than by copying all of the band.
        Index chunks = 0;
        for (const auto& [word, bits] : marks_) chunks += std::popcount(bits);
        const bool are_few =
            chunks * ceil_div(chunk_, grid_.cell().back()) < grid_.size() / grid_.counts()[0];
        return are_few ? new_values_ : in_row_major(new_values_, rows);
    }

    void visit_chunks(const DenseTensor& values, Index first, Index count) {
        const Index start = first * chunk_;
        const Index length = std::min(count * chunk_, element_count(values.shape()) - start);
        const Array part = Array::allocate(values.dtype(), {length});
        read_stretch(values, start, part);
        for (Index done = 0; done < length; done += chunk_) {
            const auto bytes = static_cast<std::size_t>(std::min(chunk_, length - done) * item_);
            visit_(first + done / chunk_, {part.data() + done * item_, bytes});
        }
        next_chunk_ = first + count;
    }

    Grid grid_;
    DensePtr old_values_;
    DensePtr new_values_;
    Shape strides_;
    Index item_;
    /// In elements, as are all offsets.
    Index chunk_;
    const ChunkVisitor& visit_;

    /// A bit for each chunk that differs and has not been visited.
    std::map<Index, std::uint64_t> marks_;
    /// A box around the regions that they were found in.
    Region changed_;
    /// The last element of any region so far.
    Index reach_ = -1;
    Index next_chunk_ = 0;
};

}  // namespace

void for_each_changed_chunk(const Blobs& blobs, const Content& before, const Content& after,
                            Index chunk_bytes, const ChunkVisitor& visit) {
    ChunkFinder finder(blobs, before, after, chunk_bytes, visit);
    for (const Region& region : changed_regions(before, after)) {
        check_job();
        finder.compare(region);
    }
    finder.flush();
}

}  // namespace eindb::storage
