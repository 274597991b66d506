#include <algorithm>
#include <array>
#include <span>

#include "core/base/job.h"
#include "core/exec/dense/mapped.h"
#include "core/exec/dense/operations.h"
#include "core/kernels/order_key.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// What the elements of a contiguous array are ordered by.
template <class T>
class NumberKeys {
public:
    using Key = OrderKey<T>;

    explicit NumberKeys(const Array& values) : values_(values.data<T>()) {}
    Key operator[](Index i) const { return order_key(values_[i]); }

private:
    const T* values_;
};

class StringKeys {
public:
    using Key = std::string_view;

    explicit StringKeys(const Array& values)
        : bytes_(values.data<char>()), width_(item_size(values.dtype())) {}
    Key operator[](Index i) const { return {bytes_ + i * width_, width_}; }

private:
    const char* bytes_;
    std::size_t width_;
};

/// Finds the places of many values at once, so that each part of `sorted` is read at most once.
template <class Keys>
class Search {
public:
    Search(const DenseTensor& sorted, bool after_equals, Index* places)
        : sorted_(sorted), after_equals_(after_equals), places_(places) {}

    void run(const Array& values) const {
        const Keys keys(values);
        std::vector<Sought> sought(values.size());
        for (Index i = 0; i < std::ssize(sought); ++i) sought[i] = {keys[i], i};
        narrow(sought, 0, sorted_.shape()[0]);
    }

private:
    using Key = typename Keys::Key;

    struct Sought {
        Key key;
        Index position;
    };

    bool precedes(Key element, Key key) const {
        return after_equals_ ? element <= key : element < key;
    }

    /// For values whose places lie from `begin` to `end`. Cuts fall between boxes.
    void narrow(std::span<Sought> sought, Index begin, Index end) const {
        if (sought.empty()) return;
        check_job();
        const Index box = box_elements(sorted_.dtype());
        if (end - begin <= box) return bisect(sought, begin, end - begin);
        const Index cut = begin + ceil_div(end - begin, box) / 2 * box;
        const Array before_cut = sorted_.read({{cut - 1, 1}});
        const Key last = Keys(before_cut)[0];
        const auto later = std::partition(sought.begin(), sought.end(), [&](const Sought& one) {
            return !precedes(last, one.key);
        });
        narrow({sought.begin(), later}, begin, cut);
        narrow({later, sought.end()}, cut, end);
    }

    void bisect(std::span<const Sought> sought, Index begin, Index count) const {
        const Array part = sorted_.read({{begin, count}}).contiguous();
        const Keys elements(part);
        if (count > std::ssize(sought)) return bisect_among(elements, sought, begin, count);
        // Each element is met many times, so its key is worth keeping.
        std::vector<Key> keys(count);
        for (Index i = 0; i < count; ++i) keys[i] = elements[i];
        bisect_among(keys.data(), sought, begin, count);
    }

    template <class Elements>
    void bisect_among(Elements elements, std::span<const Sought> sought, Index begin,
                      Index count) const {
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

}  // namespace

DensePtr insertion_points(DensePtr sorted, DensePtr values, bool after_equals,
                          const Region& window) {
    const auto search = [sorted = std::move(sorted), after_equals](std::span<const Array> sought,
                                                                   const Array& out) {
        auto* places = out.mutable_data<Index>();
        if (is_string(sorted->dtype())) {
            return Search<StringKeys>(*sorted, after_equals, places).run(sought[0]);
        }
        visit_keyed_dtype(sorted->dtype(), [&]<class T>() {
            Search<NumberKeys<T>>(*sorted, after_equals, places).run(sought[0]);
        });
    };
    return mapped({std::move(values)}, DType::int64, search, window);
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
