#include <algorithm>
#include <cstring>
#include <span>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/exec/dense/batched.h"
#include "core/exec/dense/shortlist.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

void consider(const Array& values, const Range& columns, Shortlist* lists) {
    visit_keyed_dtype(values.dtype(), [&]<class T>() {
        for (Index row = 0; row < values.shape()[0]; ++row) {
            const std::span<const T> elements(values.data<T>() + row * columns.count,
                                              columns.count);
            lists[row].consider(elements, columns.start);
        }
    });
}

template <std::size_t size>
void unpack(const void* const* operands, void* out, std::size_t count) {
    const auto* packed = static_cast<const Index*>(operands[0]);
    for (std::size_t i = 0; i < count; ++i)
        std::memcpy(static_cast<std::byte*>(out) + i * size, packed + i, size);
}

}  // namespace

Kernel unpack_kernel(DType dtype) { return item_size(dtype) == 4 ? unpack<4> : unpack<8>; }

ItemWork top_of_rows(DType dtype, Index length, Index count, bool largest) {
    // How many threads share one row. The result does not depend on it.
    const Index least = std::max(box_elements(dtype), count);
    const Index parts = std::clamp<Index>(length / 4 / least, 1, thread_count());
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const DenseTensor& x = *operands[0];
        const Grid columns({length}, {box_shape(x)[1]});
        std::vector<Shortlist> lists(parts * items.count, Shortlist(count, largest));
        counted_parallel_for(parts, [&](Index part) {
            const Index first = columns.size() * part / parts;
            const Index end = columns.size() * (part + 1) / parts;
            const CountedLoop loop(end - first);
            for (Index box = first; box < end; ++box) {
                const CountedLoop::Step step(loop);
                check_job();
                const Range range = columns.region(box)[0];
                consider(x.read({items, range}).contiguous(), range, &lists[part * items.count]);
            }
        });
        for (Index item = 0; item < items.count; ++item) {
            for (Index part = 1; part < parts; ++part) {
                lists[item].merge(lists[part * items.count + item]);
            }
            Index* positions = out.mutable_data<Index>() + item * 2 * count;
            lists[item].write(positions, positions + count);
        }
    };
    return {checked_multiply(checked_add(count, 8), parts * 2 * sizeof(Shortlist::Candidate)),
            compute};
}

}  // namespace eindb::dense
