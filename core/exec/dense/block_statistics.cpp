#include "core/exec/dense/block_statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"

namespace eindb::dense {
namespace {

/// Blocks merge in spans, and then the spans do. That sets the last bits, so it follows from the
/// region alone.
constexpr Index blocks_per_span = 4;
constexpr Index spans_per_round = 512;

/// What a block's statistics, and how many of its elements are wanted, come to; if that is enough.
using Recall = std::function<std::optional<Statistics>(const Statistics& block, Index elements)>;
using Compute = std::function<Statistics(const StoredBlocks& blocks, const Region& part)>;

Index elements_in(const Region& region) {
    Index elements = 1;
    for (const Range& range : region) elements *= range.count;
    return elements;
}

/// Merges a part for each block of `region`: what `recall` knows, or else what `compute` finds.
Statistics merge_blocks(const StoredBlocks& tensor, const Region& region, const Recall& recall,
                        const Compute& compute) {
    if (const auto stretches = tensor.stretches(); !stretches.empty()) {
        Statistics all;
        for (const StoredBlocks::Stretch& stretch : stretches)
            all.add(merge_blocks(*stretch.blocks, stretch.part_of(region), recall, compute));
        return all;
    }
    struct Part {
        Index block;
        Index elements;
    };
    const auto part_of = [&](const Part& part) {
        std::optional<Statistics> known = tensor.statistics(part.block);
        if (known) known = recall(*known, part.elements);
        if (known) return *known;
        return compute(tensor, *intersection(region, tensor.grid().region(part.block)));
    };
    Statistics all;
    std::vector<Part> round;
    const CountedLoop loop(elements_in(region));
    const auto merge_round = [&] {
        std::vector<Statistics> spans(ceil_div(std::ssize(round), blocks_per_span));
        parallel_for(std::ssize(spans), [&](Index span) {
            const Index end = std::min((span + 1) * blocks_per_span, std::ssize(round));
            const auto parts = std::span(round).first(end).subspan(span * blocks_per_span);
            Index elements = 0;
            for (const Part& part : parts) elements += part.elements;
            const CountedLoop::Step step(loop, elements);
            for (const Part& part : parts) spans[span].add(part_of(part));
        });
        for (const Statistics& span : spans) all.add(span);
        round.clear();
    };
    tensor.grid().for_each_overlap(region, [&](const Grid::Overlap& overlap) {
        round.push_back({overlap.number, elements_in(overlap.in_cell)});
        if (std::ssize(round) == spans_per_round * blocks_per_span) merge_round();
    });
    merge_round();
    return all;
}

bool apply_test(const ElementTest& test, Kernel kernel, const Scalar& value) {
    const Scalar element = value.cast(test.dtype);
    std::array<const void*, 2> operands{element.bytes(),
                                        test.constant ? test.constant->bytes() : nullptr};
    if (test.constant_is_first) std::swap(operands[0], operands[1]);
    bool passes = false;
    kernel(operands.data(), &passes, 1);
    return passes;
}

Scalar any_element(const Statistics& found, DType dtype) {
    if (found.min) return *found.min;
    const double infinity = found.positive_infinities > 0 ? HUGE_VAL : -HUGE_VAL;
    return Scalar::floating(found.nan > 0 ? NAN : infinity).cast(dtype);
}

class SkippingBlocks final : public StoredBlocks {
public:
    SkippingBlocks(StoredBlocksPtr stored, Skippable is_skippable)
        : StoredBlocks(stored->dtype(), stored->grid()),
          stored_(std::move(stored)),
          is_skippable_(std::move(is_skippable)) {}

    Array block(Index number) const override { return read(grid().region(number)); }

    Array read(const Region& region) const override {
        Index blocks = 0;
        bool skips_any = false;
        std::optional<Scalar> value;
        grid().for_each_overlap(region, [&](const Grid::Overlap& overlap) {
            ++blocks;
            value = stand_in_for(overlap.number);
            skips_any |= value.has_value();
        });
        if (!skips_any) return stored_->read(region);
        stored_->count_as_read(region);
        if (blocks == 1) return Array::filled(*value, shape_of(region));
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        grid().for_each_overlap(region, [&](const Grid::Overlap& overlap) {
            copy_elements(read(subregion(region, overlap.in_region)), out.slice(overlap.in_region));
        });
    }

    std::optional<Statistics> statistics(Index /*number*/) const override { return std::nullopt; }

    Cost cost_of_reading(const Region& region, const BlockFilter& skipped) const override {
        return stored_->cost_of_reading(
            region, [&](Index number) { return skipped(number) || stand_in_for(number); });
    }

private:
    std::optional<Scalar> stand_in_for(Index number) const {
        const std::optional<Statistics> known = stored_->statistics(number);
        if (!known || !is_skippable_(number, *known)) return std::nullopt;
        return any_element(*known, dtype());
    }

    StoredBlocksPtr stored_;
    Skippable is_skippable_;
};

class CountedBlocks final : public StoredBlocks {
public:
    explicit CountedBlocks(StoredBlocksPtr times)
        : StoredBlocks(DType::int64, times->grid()), times_(std::move(times)) {}

    Array block(Index number) const override { return times_->block(number).viewed_as(dtype()); }
    Array read(const Region& region) const override {
        return times_->read(region).viewed_as(dtype());
    }
    void read_into(const Region& region, const Array& out) const override {
        times_->read_into(region, out.viewed_as(times_->dtype()));
    }

    std::optional<Statistics> statistics(Index number) const override {
        return times_->statistics(number);
    }
    void count_as_read(const Region& region) const override { times_->count_as_read(region); }
    std::vector<Stretch> stretches() const override {
        std::vector<Stretch> stretches = times_->stretches();
        for (Stretch& stretch : stretches) stretch.blocks = as_counts(std::move(stretch.blocks));
        return stretches;
    }
    Cost cost_of_reading(const Region& region, const BlockFilter& skipped) const override {
        return times_->cost_of_reading(region, skipped);
    }

private:
    StoredBlocksPtr times_;
};

/// How good a block's best element is, or nothing if it has only NaN. A long double tells all
/// elements apart.
std::optional<long double> best_score(const Statistics& found, bool largest) {
    constexpr long double infinite = HUGE_VALL;
    if ((largest ? found.positive_infinities : found.negative_infinities) > 0) return infinite;
    if (found.count == 0)
        return found.nan == found.listed ? std::nullopt : std::optional(-infinite);
    const Scalar& best = largest ? *found.max : *found.min;
    long double score = best.real();
    if (best.dtype() == DType::int64) score = best.to_int64();
    if (best.dtype() == DType::uint64) score = best.to_uint64();
    return largest ? score : -score;
}

}  // namespace

Statistics region_statistics(const StoredBlocks& tensor, const Region& region, Wanted wanted) {
    tensor.count_as_read(region);
    return merge_blocks(
        tensor, region,
        [](const Statistics& block, Index elements) {
            return elements == block.listed ? std::optional(block) : std::nullopt;
        },
        [&](const StoredBlocks& blocks, const Region& part) {
            return statistics_of(blocks.read(part), wanted);
        });
}

std::optional<Index> ElementTest::count(const Statistics& found) const {
    const auto if_passing = [&](const Scalar& value, Index elements) {
        return elements > 0 && apply_test(*this, kernel, value) ? elements : 0;
    };
    const Index not_finite = if_passing(Scalar::floating(NAN), found.nan) +
                             if_passing(Scalar::floating(HUGE_VAL), found.positive_infinities) +
                             if_passing(Scalar::floating(-HUGE_VAL), found.negative_infinities);
    const auto finite = static_cast<Index>(found.count);
    if (finite == 0) return not_finite;

    if (side != nullptr && !constant->to_bool()) {
        const auto zeros = static_cast<Index>(found.zeros);
        return not_finite + if_passing(Scalar::integer(0), zeros) +
               if_passing(Scalar::integer(1), finite - zeros);
    }
    const auto ends_agree = [&](Kernel which) {
        return which == nullptr ||
               apply_test(*this, which, *found.min) == apply_test(*this, which, *found.max);
    };
    if (!ends_agree(kernel) || !ends_agree(side)) return std::nullopt;
    return not_finite + if_passing(*found.min, finite);
}

bool ElementTest::is_settled(const Statistics& found) const {
    const std::optional<Index> passing = count(found);
    return passing == 0 || passing == found.listed;
}

Index count_passing(const StoredBlocks& tensor, const Region& region, const ElementTest& test,
                    const DenseTensor& mask) {
    const auto recall = [&](const Statistics& block, Index elements) -> std::optional<Statistics> {
        const std::optional<Index> passing = test.count(block);
        if (!passing || (elements < block.listed && !test.is_settled(block))) return std::nullopt;
        return Statistics{.wrapped_total =
                              static_cast<std::uint64_t>(std::min(*passing, elements))};
    };
    tensor.count_as_read(region);
    const Statistics found = merge_blocks(tensor, region, recall,
                                          [&](const StoredBlocks& /*blocks*/, const Region& part) {
                                              return statistics_of(mask.read(part), Wanted::totals);
                                          });
    return static_cast<Index>(found.wrapped_total);
}

StoredBlocksPtr as_counts(StoredBlocksPtr times) {
    return std::make_shared<CountedBlocks>(std::move(times));
}

StoredBlocksPtr skipping(StoredBlocksPtr tensor, Skippable is_skippable) {
    return std::make_shared<SkippingBlocks>(std::move(tensor), std::move(is_skippable));
}

Skippable outside_top(const StoredBlocks& tensor, const Region& region, Index count, bool largest,
                      NanRank nan_rank) {
    // The best elements of `count` whole blocks are so many that nothing below them all can win.
    std::priority_queue<long double, std::vector<long double>, std::greater<>> best;
    bool has_nan = false;
    tensor.count_as_read(region);
    tensor.grid().for_each_overlap(region, [&](const Grid::Overlap& overlap) {
        check_job();
        const std::optional<Statistics> known = tensor.statistics(overlap.number);
        if (!known || elements_in(overlap.in_cell) < known->listed) return;
        has_nan |= known->nan > 0;
        if (const auto score = best_score(*known, largest)) best.push(*score);
        if (std::ssize(best) > count) best.pop();
    });
    const long double bar = std::ssize(best) == count ? best.top() : -HUGE_VALL;

    return [=](Index /*number*/, const Statistics& found) {
        const bool loses = best_score(found, largest).value_or(-HUGE_VALL) < bar;
        return nan_rank == NanRank::best ? found.nan == 0 && (has_nan || loses) : loses;
    };
}

}  // namespace eindb::dense
