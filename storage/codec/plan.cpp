#include "storage/codec/plan.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "storage/codec/cost.h"
#include "storage/codec/holes.h"
#include "storage/codec/sample.h"

namespace eindb::storage::codec {
namespace {

using Lags = std::vector<std::uint32_t>;

/// The odd part of the greatest common divisor of a sample of integers.
std::uint64_t common_factor(const Sample& sample) {
    std::uint64_t divisor = 0;
    std::uint64_t largest = 0;
    for (std::size_t i = 0; i < sample.count() && !std::has_single_bit(divisor); ++i) {
        const auto word = static_cast<std::uint64_t>(sample[i]);
        const std::uint64_t magnitude = sample[i] < 0 ? -word : word;
        if (divisor == 0 || magnitude % divisor != 0) divisor = std::gcd(divisor, magnitude);
        largest = std::max(largest, magnitude);
    }
    // One value is no evidence of a common factor.
    return largest > divisor ? divisor >> std::countr_zero(divisor) : 1;
}

Mapping mapping_for(const Words& words, const Sample& sample) {
    const WordLoops& loops = word_loops(words.width);
    Mapping mapping{.floats = words.floats, .factor = words.floats ? 1 : common_factor(sample)};
    if ((loops.varying_bits(sample.data(), sample.count(), 0) & 1U) == 0) {
        const std::uint64_t used = loops.varying_bits(words.bytes.data(), words.count(), 0);
        mapping.shift = used == 0 ? 0 : std::countr_zero(used);
    }
    return mapping;
}

/// The residuals at a sample's places.
struct Residuals {
    Sample words;
    /// Those that a hole takes part in. The others are taken to be typical.
    Sample::Places unknown;

    Sample known() const {
        Sample sample = words;
        sample.remove(unknown);
        return sample;
    }

    void subtract(const Residuals& other) {
        word_loops(words.width())
            .subtract(words.data(), other.words.data(), words.data(), words.count());
        unknown |= other.unknown;
    }
};

/// Makes the plans that start with one hole and one mapping.
class Planner {
public:
    Planner(const Words& words, Bytes base, Effort effort, Transform start)
        : words_(words), base_(base), effort_(effort), start_(std::move(start)) {}

    /// Sorted by size.
    std::vector<Plan> plans(Sample sample) && {
        if (start_.hole) set_holes_aside(sample);
        const Residuals plain = residuals({}, 0);
        if (!base_.empty()) {
            consider_signed(plain.known(), {});
        } else if (words_.floats) {
            // The exponent of noise gets a plane to itself.
            const std::uint8_t rotation = words_.width == 8 ? 4 : 1;
            consider(sample, {.hole = start_.hole, .folding = {.rotation = rotation}});
            if (words_.width == 2 || effort_ == Effort::max) {
                consider(sample, {.hole = start_.hole});
            }
        } else {
            consider(plain.known(), start_);
            if (words_.width > 1) consider_signed(plain.known(), {});
        }
        add_lags(plain);
        return std::move(plans_);
    }

private:
    struct Step {
        Lags lags;
        Residuals residuals;
    };

    void set_holes_aside(Sample& sample) {
        const std::size_t count = sample.count();
        const Sample::Places holes = sample.places_of(*start_.hole);
        const std::size_t edges =
            (holes ^ Sample(words_.bytes, words_.width, 1).places_of(*start_.hole)).count();
        const std::size_t cost =
            std::min(choice_cost(holes.count(), count), choice_cost(edges, count));
        mask_bytes_ = cost * words_.count() / (count * 8 * one_bit);
        sample.remove(holes);
        kept_ = words_.count() * sample.count() / count;
    }

    /// What these lags leave, `back` words before the sample's places.
    Residuals residuals(std::span<const std::uint32_t> lags, std::size_t back) const {
        Residuals result =
            lags.empty() ? mapped(words_.bytes, back) : residuals(lags.subspan(1), back);
        if (!lags.empty()) {
            result.subtract(residuals(lags.subspan(1), back + lags.front()));
        } else if (!base_.empty()) {
            result.subtract(mapped(base_, back));
        }
        return result;
    }

    Residuals mapped(Bytes bytes, std::size_t back) const {
        Residuals result{Sample(bytes, words_.width, back)};
        Sample& sample = result.words;
        if (start_.hole) result.unknown = sample.places_of(*start_.hole);
        word_loops(words_.width).map(sample.data(), sample.data(), sample.count(), start_.mapping);
        return result;
    }

    /// Takes differences along one axis after another, for as long as that makes them cheaper.
    void add_lags(Residuals current) {
        // Noise stops at once. Elsewhere a first difference may be no gain until a second is taken.
        const std::size_t plain = plans_.front().bytes;
        std::size_t least = plain > kept_ * words_.width / 2 ? plain - plain / 32 : SIZE_MAX;
        Lags lags;
        while (lags.size() < max_lags) {
            const std::optional<Step> next = best_step(current, lags);
            if (!next) break;
            const Sample known = next->residuals.known();
            const std::size_t bytes = whole_bytes(planes_cost(known, {.zigzag = true}), known);
            if (bytes >= least && effort_ == Effort::quick) break;
            least = bytes;
            lags = next->lags;
            current = next->residuals;
        }
        if (effort_ == Effort::quick && !lags.empty()) consider_signed(current.known(), lags);
    }

    /// Adds to `lags` the stride that leaves the shortest residuals.
    std::optional<Step> best_step(const Residuals& current, const Lags& lags) {
        std::optional<Step> best;
        std::size_t shortest = SIZE_MAX;
        for (const std::uint32_t lag : words_.strides) {
            Step next{lags, current};
            next.lags.push_back(lag);
            next.residuals.subtract(residuals(lags, lag));
            const Sample known = next.residuals.known();
            // Too few to judge by.
            if (known.count() <= current.words.count() / 16 * kept_ / words_.count()) continue;
            if (effort_ == Effort::max) consider_signed(known, next.lags);
            const std::size_t total =
                word_loops(words_.width).total_length(known.data(), known.count());
            const std::size_t length = total * one_bit / known.count();
            if (length >= shortest) continue;
            shortest = length;
            best = std::move(next);
        }
        return best;
    }

    /// Residuals that just spill into a plane leave it nearly constant, which codes badly. A
    /// rotation moves more of their bits into it.
    void consider_signed(const Sample& sample, const Lags& lags) {
        Transform transform = start_;
        transform.lags = lags;
        transform.folding.zigzag = true;
        std::size_t least = planes_cost(sample, transform.folding);
        const std::size_t bits = least / (one_bit * std::max<std::size_t>(sample.count(), 1));
        if (words_.width > 1 && bits >= 2 && bits < 7 * words_.width) {
            for (const std::uint8_t rotation : {2, 4, 6}) {
                const std::size_t cost = planes_cost(sample, {true, rotation});
                if (cost >= least - least / 64) continue;
                least = cost;
                transform.folding.rotation = rotation;
            }
        }
        keep({std::move(transform), whole_bytes(least, sample)});
    }

    void consider(const Sample& sample, const Transform& transform) {
        keep({transform, whole_bytes(planes_cost(sample, transform.folding), sample)});
    }

    void keep(Plan plan) {
        const auto place = std::ranges::upper_bound(plans_, plan.bytes, {}, &Plan::bytes);
        plans_.insert(place, std::move(plan));
    }

    /// Scales the cost of a sample up to the block.
    std::size_t whole_bytes(std::size_t cost, const Sample& sample) const {
        return mask_bytes_ +
               cost * kept_ / (std::max<std::size_t>(sample.count(), 1) * 8 * one_bit);
    }

    const Words& words_;
    Bytes base_;
    Effort effort_;
    Transform start_;
    std::vector<Plan> plans_;
    std::size_t kept_ = words_.count();
    std::size_t mask_bytes_ = 0;
};

/// A hole that may be worth a mask, where the words would otherwise take `bytes`.
std::optional<std::uint64_t> costly_hole(const Words& words, const Sample& sample,
                                         std::size_t bytes) {
    const std::optional<std::uint64_t> hole = words.width > 1 ? find_hole(sample) : std::nullopt;
    if (!hole) return std::nullopt;
    // Words that fit in one plane gain nothing.
    const std::size_t others = sample.count() - sample.places_of(*hole).count();
    return bytes * sample.count() >= words.count() * others * 3 / 4 ? hole : std::nullopt;
}

}  // namespace

std::vector<Plan> plan_residuals(const Words& words, Bytes base, Effort effort) {
    const Sample sample(words.bytes, words.width);
    const Mapping mapping = mapping_for(words, sample);
    std::vector<Plan> plans = Planner(words, base, effort, {.mapping = mapping}).plans(sample);
    const std::size_t unmasked = plans.front().bytes;
    if (const auto hole = costly_hole(words, sample, unmasked)) {
        const std::vector<Plan> masked =
            Planner(words, base, effort, {hole, mapping}).plans(sample);
        // A mask takes time, and the differences across its holes are larger than a sample shows.
        const bool pays = masked.front().bytes < unmasked - unmasked / 16;
        plans.insert(pays ? plans.begin() : plans.end(), masked.begin(), masked.end());
    }
    if (effort == Effort::max) return plans;

    // Masks and labels are quick to code, and a sample cannot tell whether their own runs and
    // repeats would do better than differences.
    const auto plain =
        std::ranges::find_if(plans, [](const Plan& plan) { return plan.transform.lags.empty(); });
    if (plain == plans.begin() || plans.front().bytes >= words.count() / 6) return {plans.front()};
    return {plans.front(), *plain};
}

}  // namespace eindb::storage::codec
