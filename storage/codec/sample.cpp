#include "storage/codec/sample.h"

#include <algorithm>
#include <type_traits>

namespace eindb::storage::codec {

Sample::Sample(Bytes words, std::size_t width, std::size_t back)
    : width_(width), count_(std::min(words.size() / width, capacity)) {
    visit_width(width, [&]<class T>() { gather<T>(words, back); });
}

template <class T>
void Sample::gather(Bytes words, std::size_t back) {
    const auto copy = [&](std::size_t to, std::size_t from, std::size_t length) {
        for (std::size_t i = from; i < from + length; ++i) {
            store<T>(data(), to++, i < back ? 0 : load<T>(words.data(), i - back));
        }
    };
    const std::size_t total = words.size() / sizeof(T);
    if (total <= capacity) return copy(0, 0, total);
    constexpr std::size_t run = 8;
    const std::size_t stretch = total / (capacity / run);
    for (std::size_t i = 0; i < capacity / run; ++i) {
        // Multiples of the golden ratio keep the runs from lining up in one column.
        const std::size_t fraction = (i + 1) * 40503 % 65536;
        const std::size_t from = i * stretch + fraction * (stretch - run) / 65536;
        if (from < back) {
            copy(i * run, from, run);
        } else {
            store(data(), i, load<std::array<T, run>>(&words[(from - back) * sizeof(T)], 0));
        }
    }
}

std::int64_t Sample::operator[](std::size_t index) const {
    return visit_width(width_, [&]<class T>() -> std::int64_t {
        return load<std::make_signed_t<T>>(data(), index);
    });
}

Sample::Places Sample::places_of(std::uint64_t word) const {
    Places places;
    visit_width(width_, [&]<class T>() {
        constexpr std::size_t step = 64;
        for (std::size_t first = 0; first < count_; first += step) {
            std::uint64_t bits = 0;
            for (std::size_t i = std::min(first + step, count_); i-- > first;) {
                bits = 2 * bits + (load<T>(data(), i) == word ? 1 : 0);
            }
            places |= Places(bits) << first;
        }
    });
    return places;
}

void Sample::remove(const Places& places) {
    if (places.none()) return;
    count_ = visit_width(width_, [&, count = count_]<class T>() {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < count; kept += places[i++] ? 0 : 1) {
            store(data(), kept, load<T>(data(), i));
        }
        return kept;
    });
}

}  // namespace eindb::storage::codec
