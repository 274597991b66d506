#include "core/exec/sparse/sort/repeats.h"

#include <cstring>

#include "core/base/element.h"
#include "core/base/job.h"
#include "core/exec/sparse/sorter.h"

namespace eindb::sparse {
namespace {

template <class T>
void add_element(std::byte* sum, const std::byte* term) {
    T a;
    T b;
    std::memcpy(&a, sum, sizeof a);
    std::memcpy(&b, term, sizeof b);
    if constexpr (std::is_same_v<T, bool>) {
        a = a || b;
    } else if constexpr (std::is_integral_v<T>) {
        a = static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    } else if constexpr (HalfElement<T>) {
        a = T(static_cast<float>(a) + static_cast<float>(b));
    } else {
        a += b;
    }
    std::memcpy(sum, &a, sizeof a);
}

}  // namespace

AddElement element_adder(DType dtype) {
    // Times pass through a sorter on their way into a dense tensor, and never repeat.
    return visit_dtype(count_dtype(dtype), []<class T>() -> AddElement { return add_element<T>; });
}

Cursor summed_in_table(const std::vector<Cursor>& sources, const Array& table) {
    const AddElement add = element_adder(table.dtype());
    const std::size_t item = item_size(table.dtype());
    std::memset(table.mutable_data(), 0, table.size_bytes());
    for (const Cursor& source : sources) {
        while (const std::optional<Entries> batch = source->next()) {
            check_job();
            const std::byte* term = batch->values.data();
            for (const Index offset : offsets_of(*batch, table.strides())) {
                add(table.mutable_data() + offset, term);
                term += item;
            }
        }
    }
    return scan_all(*sparse_view(array_tensor(table)));
}

Cursor first_of_each(Cursor source, std::size_t axes) {
    auto filter = [axes, previous = std::optional<Coordinate>()](const Entries& entries) mutable {
        Positions firsts = group_starts(entries, axes);
        firsts.pop_back();
        if (prefix_at(entries, 0, axes) == previous) firsts.erase(firsts.begin());
        previous = prefix_at(entries, entries.count() - 1, axes);
        return one_batch(take(entries, firsts));
    };
    return flat_mapped(std::move(source), std::move(filter));
}

}  // namespace eindb::sparse
