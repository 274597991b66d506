#include "storage/codec/holes.h"

#include <algorithm>
#include <array>

namespace eindb::storage::codec {
namespace {

/// Holes tend to come in runs, so the loops below take this many bytes of the mask at once.
constexpr std::size_t group = sizeof(std::uint64_t);
constexpr std::uint64_t all_holes = 0x0101010101010101;

std::uint64_t group_at(const std::byte* mask, std::size_t index) {
    return load<std::uint64_t>(mask + index, 0);
}

std::size_t is_kept(const std::byte* mask, std::size_t index) {
    return 1 - load<std::uint8_t>(mask, index);
}

}  // namespace

std::optional<std::uint64_t> find_hole(const Sample& sample) {
    // A majority vote in each bucket of a hash table.
    std::array<std::uint64_t, 256> leaders{};
    std::array<std::uint16_t, 256> leads{};
    visit_width(sample.width(), [&]<class T>() {
        for (std::size_t i = 0; i < sample.count(); ++i) {
            const std::uint64_t word = load<T>(sample.data(), i);
            const std::size_t bucket = hash_bits(word, 8);
            leaders[bucket] = leads[bucket] == 0 ? word : leaders[bucket];
            leads[bucket] += leaders[bucket] == word ? 1 : -1;
        }
    });
    const auto* const most = std::ranges::max_element(leads);
    if (*most <= sample.count() / 64 || *most == sample.count()) return std::nullopt;
    return leaders[most - leads.data()];
}

std::size_t Holes::kept() const {
    const std::size_t count = mask().size();
    std::size_t holes = 0;
    std::size_t i = 0;
    for (; i + group <= count; i += group) holes += group_at(mask_.data(), i) * all_holes >> 56U;
    for (; i < count; ++i) holes += 1 - is_kept(mask_.data(), i);
    return count - holes;
}

void Holes::bridge(std::byte* words, std::size_t lag) const {
    const std::size_t count = mask().size();
    const std::byte* const mask = mask_.data();
    visit_width(width_, [=]<class T>() {
        for (std::size_t first = 0; first < count; first += group) {
            const std::size_t end = std::min(first + group, count);
            const bool whole = end == first + group;
            if (whole && group_at(mask, first) == 0) continue;
            if (whole && group_at(mask, first) == all_holes && first >= lag &&
                (lag == 1 || lag >= group)) {
                auto run = load<std::array<T, group>>(words + (first - lag) * sizeof(T), 0);
                if (lag == 1) run.fill(T{run[0]});
                store(words, first / group, run);
                continue;
            }
            for (std::size_t i = first; i < end; ++i) {
                const T earlier = i < lag ? 0 : load<T>(words, i - lag);
                store<T>(words, i, is_kept(mask, i) != 0 ? load<T>(words, i) : earlier);
            }
        }
    });
}

std::size_t Holes::close(std::byte* words) const {
    const std::size_t count = mask().size();
    const std::byte* const mask = mask_.data();
    return visit_width(width_, [=]<class T>() {
        std::size_t to = 0;
        for (std::size_t first = 0; first < count; first += group) {
            const std::size_t end = std::min(first + group, count);
            const bool whole = end == first + group;
            if (whole && group_at(mask, first) == 0) {
                store(words + to * sizeof(T), 0, load<std::array<T, group>>(words, first / group));
                to += group;
            } else if (!whole || group_at(mask, first) != all_holes) {
                for (std::size_t i = first; i < end; to += is_kept(mask, i++)) {
                    store(words, to, load<T>(words, i));
                }
            }
        }
        return to;
    });
}

void Holes::open(std::byte* words, std::size_t kept) const {
    const std::size_t count = mask().size();
    const std::byte* const mask = mask_.data();
    visit_width(width_, [=]<class T>() {
        std::size_t from = count - kept;
        std::size_t i = 0;
        while (from + group <= count) {
            if (group_at(mask, i) == 0) {
                store(words, i / group, load<std::array<T, group>>(words + from * sizeof(T), 0));
                from += group;
            } else if (group_at(mask, i) != all_holes) {
                for (std::size_t j = i; j < i + group; from += is_kept(mask, j++)) {
                    store(words, j, load<T>(words, from));
                }
            }
            i += group;
        }
        for (; from < count; from += is_kept(mask, i++)) store(words, i, load<T>(words, from));
    });
}

}  // namespace eindb::storage::codec
