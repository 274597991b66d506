#include "storage/codec/plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <optional>

#include "storage/codec/sample.h"

namespace eindb::storage::codec {
namespace {

/// Costs are integers, so that every machine makes the same choices.
constexpr std::uint32_t one_bit = 1U << 10U;

/// n log2(n), for each count that a sample can have.
constexpr auto weighted_logs = [] {
    std::array<std::uint32_t, Sample::capacity + 1> table{};
    for (std::uint32_t n = 1; n < table.size(); ++n) {
        // Each squaring of the mantissa gives one more bit of the logarithm.
        std::uint32_t log = std::bit_width(n) - 1;
        std::uint64_t mantissa = std::uint64_t{n} << (30 - log);
        for (std::uint32_t unit = 1; unit < one_bit; unit *= 2) {
            mantissa = mantissa * mantissa >> 30U;
            const auto carry = static_cast<std::uint32_t>(mantissa >> 31U);
            log = 2 * log + carry;
            mantissa >>= carry;
        }
        table[n] = n * log;
    }
    return table;
}();

/// What zstd is likely to spend on `count` bytes with this histogram.
std::uint32_t plane_cost(const std::array<std::uint16_t, 256>& histogram, std::uint32_t count) {
    std::uint32_t entropy = weighted_logs[count];
    std::uint32_t symbols = 0;
    std::uint16_t commonest = 0;
    for (const std::uint16_t n : histogram) entropy -= weighted_logs[n];
    for (const std::uint16_t n : histogram) {
        symbols += n != 0 ? 1 : 0;
        commonest = std::max(commonest, n);
    }
    // A sample looks more orderly than its source, by about this much.
    entropy += (symbols - 1) * one_bit * 9 / 10;
    if (2 * commonest <= count) return std::min(entropy, 8 * one_bit * count);
    // A Huffman code spends a whole bit on the commonest value, and matches waste about half.
    const std::uint32_t fair_share =
        weighted_logs[count] - weighted_logs[commonest] - weighted_logs[count - commonest];
    return std::min(entropy - fair_share + count * one_bit, entropy * 3 / 2);
}

class Planner {
public:
    Planner(const Words& words, Bytes base, Effort effort)
        : words_(words), base_(base), effort_(effort), loops_(word_loops(words.width)) {}

    std::vector<Plan> plans() && {
        const Sample sample(words_.bytes, words_.width);
        mapping_ = mapping_for(sample);
        const Sample mapped = residuals({}, 0);
        if (base_.empty() && words_.floats) {
            // The exponent of noise gets a plane to itself.
            consider(sample, {.folding = {.rotation = words_.width == 8 ? std::uint8_t{4}
                                                                        : std::uint8_t{1}}});
            if (words_.width == 2 || effort_ == Effort::max) consider(sample, {});
        } else {
            if (base_.empty()) consider(mapped, {.mapping = mapping_});
            consider_differences(mapped, {});
        }
        add_lags(mapped);
        return std::move(plans_);
    }

private:
    Mapping mapping_for(const Sample& sample) const {
        Mapping mapping{.floats = words_.floats};
        if ((loops_.varying_bits(sample.data(), sample.count(), 0) & 1U) == 0) {
            const std::uint64_t used = loops_.varying_bits(words_.bytes.data(), words_.count(), 0);
            mapping.shift = used == 0 ? 0 : std::countr_zero(used);
        }
        if (words_.floats) return mapping;
        std::uint64_t divisor = 0;
        std::uint64_t largest = 0;
        for (std::size_t i = 0; i < sample.count() && !std::has_single_bit(divisor); ++i) {
            const auto word = static_cast<std::uint64_t>(sample[i]);
            const std::uint64_t magnitude = sample[i] < 0 ? -word : word;
            divisor = std::gcd(divisor, divisor == 0 ? magnitude : magnitude % divisor);
            largest = std::max(largest, magnitude);
        }
        // One value is no evidence of a common factor.
        if (largest > divisor) mapping.factor = divisor >> std::countr_zero(divisor);
        return mapping;
    }

    /// The residuals that these lags leave, `back` words before the sample's places.
    Sample residuals(std::span<const std::uint32_t> lags, std::size_t back) const {
        if (!lags.empty()) {
            return minus(residuals(lags.subspan(1), back),
                         residuals(lags.subspan(1), back + lags.front()));
        }
        return base_.empty() ? mapped(words_.bytes, back)
                             : minus(mapped(words_.bytes, back), mapped(base_, back));
    }

    Sample mapped(Bytes bytes, std::size_t back) const {
        Sample sample(bytes, words_.width, back);
        loops_.map(sample.data(), sample.data(), sample.count(), mapping_);
        return sample;
    }

    Sample minus(Sample a, const Sample& b) const {
        loops_.subtract(a.data(), b.data(), a.data(), a.count());
        return a;
    }

    /// Takes differences along the axis that shortens the residuals most, for as long as one does.
    void add_lags(Sample current) {
        std::vector<std::uint32_t> lags;
        std::size_t length = SIZE_MAX;
        while (lags.size() < max_lags) {
            std::optional<Sample> best;
            std::uint32_t best_lag = 0;
            for (const std::uint32_t lag : words_.strides) {
                const Sample next = minus(current, residuals(lags, lag));
                const std::size_t next_length = loops_.total_length(next.data(), next.count());
                if (effort_ == Effort::max) consider_differences(next, with(lags, lag));
                if (next_length >= length) continue;
                length = next_length;
                best = next;
                best_lag = lag;
            }
            if (!best) break;
            current = *best;
            lags.push_back(best_lag);
            // This is where noise leaves: a residual costs about two bits more than its length.
            const std::size_t plain = plans_.front().bytes;
            if (effort_ == Effort::quick && whole_bytes(length * one_bit, current) > plain) return;
        }
        if (effort_ == Effort::quick) consider_differences(current, lags);
    }

    static std::vector<std::uint32_t> with(std::vector<std::uint32_t> lags, std::uint32_t lag) {
        lags.push_back(lag);
        return lags;
    }

    /// Residuals that just spill into a plane leave it nearly constant, which codes badly. A
    /// rotation moves more of their bits into it.
    void consider_differences(const Sample& sample, const std::vector<std::uint32_t>& lags) {
        Transform transform{mapping_, lags, {.zigzag = true}};
        Plan best = estimate(sample, transform);
        if (words_.width > 1) {
            for (const std::uint8_t rotation : {2, 4, 6}) {
                transform.folding.rotation = rotation;
                Plan plan = estimate(sample, transform);
                if (plan.bytes < best.bytes - best.bytes / 64) best = std::move(plan);
            }
        }
        keep(std::move(best));
    }

    void consider(const Sample& sample, const Transform& transform) {
        keep(estimate(sample, transform));
    }

    void keep(Plan plan) {
        const auto place = std::ranges::upper_bound(plans_, plan.bytes, {}, &Plan::bytes);
        plans_.insert(place, std::move(plan));
    }

    Plan estimate(Sample sample, const Transform& transform) const {
        const std::size_t count = sample.count();
        loops_.fold(sample.data(), sample.data(), count, transform.folding);
        const std::uint64_t varying = loops_.varying_bits(sample.data(), count, sample[0]);
        std::size_t cost = 0;
        for (std::size_t byte = 0; byte < words_.width; ++byte) {
            if ((varying >> (8 * byte) & 0xFFU) == 0) continue;
            std::array<std::uint16_t, 256> histogram{};
            for (std::size_t i = 0; i < count; ++i) {
                ++histogram[load<std::uint8_t>(sample.data(), i * words_.width + byte)];
            }
            cost += plane_cost(histogram, count);
        }
        return {transform, whole_bytes(cost, sample)};
    }

    std::size_t whole_bytes(std::size_t cost, const Sample& sample) const {
        return cost * words_.count() / (sample.count() * 8 * one_bit);
    }

    const Words& words_;
    Bytes base_;
    Effort effort_;
    const WordLoops& loops_;
    Mapping mapping_;
    std::vector<Plan> plans_;
};

}  // namespace

std::vector<Plan> plan_residuals(const Words& words, Bytes base, Effort effort) {
    return Planner(words, base, effort).plans();
}

void write_planned(Encoder& out, const Words& words, Bytes base, const std::vector<Plan>& plans,
                   Effort effort) {
    const Plan* best = &plans.front();
    if (effort == Effort::max) {
        std::size_t least = SIZE_MAX;
        for (const Plan& plan : plans) {
            Encoder trial;
            write_residuals(trial, words, base, plan.transform, Effort::quick);
            const std::size_t size = trial.take().size();
            if (size >= least) continue;
            least = size;
            best = &plan;
        }
    }
    write_residuals(out, words, base, best->transform, effort);
}

}  // namespace eindb::storage::codec
