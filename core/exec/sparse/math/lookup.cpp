#include "core/exec/sparse/math/lookup.h"

#include <cstring>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/tensor/traverse.h"

namespace eindb::sparse {
namespace {

/// What one read costs beside its elements, and one entry, counted in elements.
constexpr double read_cost = 2048;
constexpr double entry_cost = 32;

/// Copies the row of `source` at each byte offset to its place in `out`, or to the next one.
void copy_rows(const Array& source, const std::vector<Index>& offsets, const Positions* places,
               std::size_t row_bytes, const Array& out) {
    const auto copy = [&](auto size) {
        const std::byte* const from = source.data();
        std::byte* const to = out.mutable_data();
        const std::uint32_t* const place = places != nullptr ? places->data() : nullptr;
        std::size_t i = 0;
        for (const Index offset : offsets) {
            std::memcpy(to + (place != nullptr ? place[i] : i) * size, from + offset, size);
            ++i;
        }
    };
    if (row_bytes != item_size(out.dtype())) return copy(row_bytes);
    visit_item_size(row_bytes,
                    [&]<std::size_t Size>() { copy(std::integral_constant<std::size_t, Size>{}); });
}

Region bounding_box(const Entries& entries, std::size_t rank) {
    Region box;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const auto [least, most] =
            std::minmax_element(entries.axis(axis), entries.axis(axis) + entries.count());
        box.push_back({*least, *most - *least + 1});
    }
    return box;
}

/// The positions of `keys`, grouped by the box of extents `cell` that they fall in. Where `shape`
/// has more than 2^64 boxes their numbers wrap, and `same_box` tells those that coincide apart.
std::vector<std::pair<std::uint64_t, std::uint32_t>> by_cell(const Entries& keys,
                                                             const Shape& shape,
                                                             const Shape& cell) {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> boxes(
        static_cast<std::size_t>(keys.count()));
    for (std::size_t i = 0; i < boxes.size(); ++i) boxes[i].second = static_cast<std::uint32_t>(i);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index extent = cell[axis];
        const auto count = static_cast<std::uint64_t>(ceil_div(shape[axis], extent));
        const Index* number = keys.axis(axis);
        for (auto& [box, position] : boxes) box = box * count + *number++ / extent;
    }
    if (!std::is_sorted(boxes.begin(), boxes.end())) std::sort(boxes.begin(), boxes.end());
    return boxes;
}

bool same_box(const Entries& keys, std::uint32_t a, std::uint32_t b, const Shape& cell) {
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
        if (keys.axis(axis)[a] / cell[axis] != keys.axis(axis)[b] / cell[axis]) return false;
    }
    return true;
}

}  // namespace

DenseLookup::DenseLookup(DensePtr x, Axes axes, std::optional<Index> expected)
    : x_(std::move(x)), axes_(std::move(axes)) {
    const Shape row = pick(shape(), axis_run(axes_.size(), x_->rank() - axes_.size()));
    cost_ = read_cost + entry_cost * static_cast<double>(expected.value_or(0)) * cell_count(row);
}

const Array* DenseLookup::in_memory() const {
    if (cost_ < 2 * cell_count(shape())) return nullptr;
    const std::optional<Array>& array = whole_.get([&] { return load(); });
    return array ? &*array : nullptr;
}

std::optional<Array> DenseLookup::load() const {
    const Array* held = x_->array();
    if (held != nullptr && held->is_contiguous()) return *held;
    const std::optional<Index> bytes = try_byte_count(x_->dtype(), shape());
    if (!bytes || static_cast<std::size_t>(*bytes) > Reservation::capacity() / 2) return {};
    std::optional<Reservation> memory = Reservation::attempt(static_cast<std::size_t>(*bytes));
    if (!memory) return std::nullopt;
    Array array = Array::over(x_->dtype(), shape(), allocate_buffer(*std::move(memory)));
    read_parallel(*x_, whole(shape()), array);
    return array;
}

Index DenseLookup::batch_size(Index width) const {
    const auto item = static_cast<Index>(item_size(x_->dtype()));
    const auto capacity = static_cast<Index>(Reservation::capacity());
    const Index share = capacity / (16 * thread_count()) / (64 + width * item);
    const bool outgrows_cache = cell_count(shape()) * item > static_cast<double>(capacity) / 2;
    return std::clamp<Index>(share, 1, outgrows_cache ? Index{1} << 22U : batch_entries());
}

Array DenseLookup::gather(const Entries& entries, const Region& trailing) const {
    const Array* const array = trailing.empty() ? in_memory() : nullptr;
    if (array == nullptr) {
        const Entries keys = with_axes(entries, axes_);
        for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
            if (shape()[axis] == 1) std::fill_n(keys.mutable_axis(axis), keys.count(), 0);
        }
        return gather_by_box(keys, trailing);
    }
    if (array->size() == 1) return Array::filled(array->item(), {entries.count()}).contiguous();
    Shape strides(static_cast<std::size_t>(entries.coordinates.shape()[0]));
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        if (shape()[axis] != 1) strides[axes_[axis]] = array->strides()[axis];
    }
    Array values = Array::allocate(x_->dtype(), {entries.count()});
    copy_rows(*array, offsets_of(entries, strides), nullptr, item_size(x_->dtype()), values);
    return values;
}

Array DenseLookup::gather_by_box(const Entries& keys, const Region& trailing) const {
    const Axes leading = all_axes(axes_.size());
    const Index width = element_count(shape_of(trailing));
    const Index rows = std::max<Index>(box_elements(x_->dtype()) / width, 1);
    const Shape extents = pick(shape(), leading);
    const Shape box_extents = width == 1 ? grown_cell(extents, pick(x_->grain(), leading), rows)
                                         : grown_cell(extents, Shape(leading.size(), 1), rows);
    const auto cells = by_cell(keys, extents, box_extents);
    const bool numbers_wrap = !try_element_count(extents);
    const Array* const array = in_memory();

    Array values = Array::allocate(x_->dtype(), {keys.count() * width});
    for (auto cell = cells.begin(); cell != cells.end();) {
        check_job();
        Positions places;
        for (const auto first = cell; cell != cells.end() && cell->first == first->first; ++cell) {
            if (numbers_wrap && !same_box(keys, first->second, cell->second, box_extents)) break;
            places.push_back(cell->second);
        }
        const Entries group = take(keys, places);
        const Region bounds = bounding_box(group, leading.size());
        const Region region = joined(bounds, trailing);
        Array box = array != nullptr ? array->slice(region) : x_->read(region);
        if (width > 1) box = box.contiguous();
        cost_ += read_cost + entry_cost * std::ssize(places) + static_cast<double>(box.size());
        copy_rows(box, offsets_of(relative_to(bounds, group), pick(box.strides(), leading)),
                  &places, width * item_size(x_->dtype()), values);
    }
    return values;
}

}  // namespace eindb::sparse
