#pragma once

#include <algorithm>
#include <compare>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "core/base/shape.h"
#include "core/kernels/order_key.h"

namespace eindb::dense {

/// The best of the elements that it has been shown, in the order of their positions.
class Shortlist {
public:
    /// A lower rank is better; then, a lower position.
    struct Candidate {
        std::uint64_t rank;
        Index position;
        /// The element's own bytes, at the start.
        Index bytes;

        auto operator<=>(const Candidate&) const = default;
    };

    static Index capacity(Index count) { return 2 * count + 8; }

    Shortlist(Index count, bool largest) : count_(count), largest_(largest) {}

    template <class T>
    void consider(std::span<const T> values, Index first_position) {
        constexpr std::size_t run = 64;
        for (std::size_t first = 0; first < values.size(); first += run) {
            const std::size_t length = std::min(run, values.size() - first);
            // Soon nearly every run is dismissed by this one loop, which compiles to SIMD.
            if (length == run && bar_ != worst && !any_beats<T, run>(&values[first])) continue;
            for (std::size_t i = first; i < first + length; ++i) {
                const std::uint64_t rank = rank_of(values[i]);
                if (rank >= bar_ && is_full_) continue;
                Candidate candidate{rank, first_position + static_cast<Index>(i), 0};
                std::memcpy(&candidate.bytes, &values[i], sizeof(T));
                add(candidate);
            }
        }
    }

    void merge(const Shortlist& other) {
        for (const Candidate& candidate : other.candidates_) add(candidate);
    }

    /// Best first; and the elements too, unless `elements` is null.
    void write(Index* positions, Index* elements) {
        shorten();
        std::sort(candidates_.begin(), candidates_.end());
        for (const Candidate& candidate : candidates_) {
            *positions++ = candidate.position;
            if (elements != nullptr) *elements++ = candidate.bytes;
        }
    }

private:
    /// The rank of NaN.
    static constexpr std::uint64_t worst = std::numeric_limits<std::uint64_t>::max();

    template <class T>
    std::uint64_t rank_of(T value) const {
        if constexpr (std::is_floating_point_v<T>) {
            if (std::isnan(value)) return worst;
        }
        const OrderKey<T> key = order_key(value);
        return largest_ ? static_cast<OrderKey<T>>(~key) : key;
    }

    template <class T, std::size_t length>
    bool any_beats(const T* values) const {
        const T bar = keyed_value<T>(static_cast<OrderKey<T>>(largest_ ? ~bar_ : bar_));
        OrderKey<T> beaten = 0;
        if (largest_) {
            for (std::size_t i = 0; i < length; ++i) beaten += values[i] > bar ? 1 : 0;
        } else {
            for (std::size_t i = 0; i < length; ++i) beaten += values[i] < bar ? 1 : 0;
        }
        return beaten > 0;
    }

    void add(const Candidate& candidate) {
        if (candidates_.empty()) candidates_.reserve(capacity(count_));
        candidates_.push_back(candidate);
        if (static_cast<Index>(candidates_.size()) == capacity(count_)) shorten();
    }

    void shorten() {
        std::nth_element(candidates_.begin(), candidates_.begin() + count_ - 1, candidates_.end());
        candidates_.resize(count_);
        bar_ = candidates_.back().rank;
        is_full_ = true;
    }

    Index count_;
    bool largest_;
    std::vector<Candidate> candidates_;
    /// Once the list has been full, the rank that a newcomer must beat.
    std::uint64_t bar_ = worst;
    bool is_full_ = false;
};

}  // namespace eindb::dense
