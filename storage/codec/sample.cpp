#include "storage/codec/sample.h"

#include <algorithm>
#include <type_traits>

namespace eindb::storage::codec {

Sample::Sample(Bytes words, std::size_t width, std::size_t back)
    : width_(width), count_(std::min(words.size() / width, capacity)) {
    const auto copy = [&](std::size_t to, std::size_t from, std::size_t length) {
        const std::size_t missing = std::min(length, back - std::min(back, from));
        std::fill_n(data() + to * width, missing * width, std::byte{0});
        if (missing == length) return;
        std::copy_n(words.data() + (from + missing - back) * width, (length - missing) * width,
                    data() + (to + missing) * width);
    };
    const std::size_t total = words.size() / width;
    if (total <= capacity) {
        copy(0, 0, total);
        return;
    }
    constexpr std::size_t run = 8;
    const std::size_t stretch = total / (capacity / run);
    for (std::size_t i = 0; i < capacity / run; ++i) {
        // Multiples of the golden ratio keep the runs from lining up in one column.
        const std::size_t fraction = (i + 1) * 40503 % 65536;
        copy(i * run, i * stretch + fraction * (stretch - run) / 65536, run);
    }
}

std::int64_t Sample::operator[](std::size_t index) const {
    return visit_width(width_, [&]<class T>() -> std::int64_t {
        return load<std::make_signed_t<T>>(data(), index);
    });
}

}  // namespace eindb::storage::codec
