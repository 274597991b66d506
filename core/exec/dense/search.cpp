#include <algorithm>
#include <array>
#include <span>

#include "core/base/job.h"
#include "core/exec/dense/operations.h"
#include "core/kernels/order_key.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Finds the places of many values at once, so that each part of `sorted` is read at most once.
template <class T>
class Search {
public:
    Search(const DenseTensor& sorted, bool after_equals, Index* places)
        : sorted_(sorted), after_equals_(after_equals), places_(places) {}

    void run(const T* values, Index count) const {
        std::vector<Sought> sought(count);
        for (Index i = 0; i < count; ++i) sought[i] = {order_key(values[i]), i};
        narrow(sought, 0, sorted_.shape()[0]);
    }

private:
    struct Sought {
        OrderKey<T> key;
        Index position;
    };

    bool precedes(T element, OrderKey<T> key) const {
        return after_equals_ ? order_key(element) <= key : order_key(element) < key;
    }

    /// For values whose places lie from `begin` to `end`. Cuts fall between boxes.
    void narrow(std::span<Sought> sought, Index begin, Index end) const {
        if (sought.empty()) return;
        check_job();
        const Index box = box_elements(sorted_.dtype());
        if (end - begin <= box) return bisect(sought, begin, end - begin);
        const Index cut = begin + ceil_div(end - begin, box) / 2 * box;
        const T last = *sorted_.read({{cut - 1, 1}}).template data<T>();
        const auto later = std::partition(sought.begin(), sought.end(), [&](const Sought& one) {
            return !precedes(last, one.key);
        });
        narrow({sought.begin(), later}, begin, cut);
        narrow({later, sought.end()}, cut, end);
    }

    void bisect(std::span<const Sought> sought, Index begin, Index count) const {
        const Array part = sorted_.read({{begin, count}}).contiguous();
        const T* elements = part.data<T>();
        // Several searches step together and never branch, so that their loads overlap.
        constexpr std::size_t together = 16;
        for (std::size_t first = 0; first < sought.size(); first += together) {
            const auto some = sought.subspan(first, std::min(together, sought.size() - first));
            std::array<Index, together> places{};
            for (Index left = count; left > 0; left -= ceil_div(left, 2)) {
                const Index step = ceil_div(left, 2);
                for (std::size_t i = 0; i < some.size(); ++i) {
                    places[i] +=
                        step * Index{precedes(elements[places[i] + step - 1], some[i].key)};
                }
            }
            for (std::size_t i = 0; i < some.size(); ++i)
                places_[some[i].position] = begin + places[i];
        }
    }

    const DenseTensor& sorted_;
    bool after_equals_;
    Index* places_;
};

class InsertionPoints final : public DenseTensor {
public:
    InsertionPoints(DensePtr sorted, DensePtr values, bool after_equals)
        : DenseTensor(DType::int64, values->shape()),
          sorted_(std::move(sorted)),
          values_(std::move(values)),
          after_equals_(after_equals) {}

    Shape grain() const override { return values_->grain(); }

    Array read(const Region& region) const override {
        const Array values = values_->read(region).contiguous();
        Array places = Array::allocate(dtype(), values.shape());
        visit_keyed_dtype(values.dtype(), [&]<class T>() {
            Search<T>(*sorted_, after_equals_, places.mutable_data<Index>())
                .run(values.data<T>(), values.size());
        });
        return places;
    }

private:
    DensePtr sorted_;
    DensePtr values_;
    bool after_equals_;
};

}  // namespace

DensePtr insertion_points(DensePtr sorted, DensePtr values, bool after_equals) {
    return std::make_shared<InsertionPoints>(std::move(sorted), std::move(values), after_equals);
}

Index first_at_least(const DenseTensor& ascending, Index number) {
    Index low = 0;
    Index high = ascending.shape()[0];
    while (low < high) {
        const Index middle = low + (high - low) / 2;
        if (*ascending.read({{middle, 1}}).data<Index>() < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

}  // namespace eindb::dense
