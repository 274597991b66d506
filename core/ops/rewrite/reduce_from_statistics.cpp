#include <array>
#include <cmath>
#include <utility>

#include "core/base/settings.h"
#include "core/exec/dense/block_statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce/reduce_node.h"
#include "core/ops/rewrite/from_statistics.h"
#include "core/ops/rewrite/stored_source.h"

namespace eindb {
namespace {

/// What a reduction is given of its elements. NaN that it ignores are no longer counted.
struct Summarized {
    Statistics found;
    double divisor = 1;
    DType dtype = DType::float64;
};

Scalar from_double(long double value) { return Scalar::floating(static_cast<double>(value)); }

Scalar total_of(const Summarized& x) {
    const Statistics& found = x.found;
    if (!is_float(x.dtype)) return Scalar::unsigned_integer(found.wrapped_total);
    if (found.nan > 0 || (found.positive_infinities > 0 && found.negative_infinities > 0))
        return Scalar::floating(NAN);
    if (found.non_finite() > 0)
        return Scalar::floating(found.positive_infinities > 0 ? HUGE_VAL : -HUGE_VAL);
    // A total that is a double is divided as one, to round just once.
    const auto rounded = static_cast<double>(found.total);
    return rounded == found.total ? Scalar::floating(rounded / x.divisor)
                                  : from_double(found.total / x.divisor);
}

Scalar lowest_of(const Summarized& x) {
    if (x.found.nan > 0) return Scalar::floating(NAN);
    if (x.found.negative_infinities > 0) return Scalar::floating(-HUGE_VAL);
    return x.found.min.value_or(Scalar::floating(HUGE_VAL));
}

Scalar highest_of(const Summarized& x) {
    if (x.found.nan > 0) return Scalar::floating(NAN);
    if (x.found.positive_infinities > 0) return Scalar::floating(HUGE_VAL);
    return x.found.max.value_or(Scalar::floating(-HUGE_VAL));
}

long double mean_square(const Summarized& x) {
    return x.found.non_finite() == 0 ? x.found.squared_deviations / x.divisor : NAN;
}

Scalar variance_of(const Summarized& x) { return from_double(mean_square(x)); }
Scalar deviation_of(const Summarized& x) { return from_double(std::sqrt(mean_square(x))); }

struct StatisticRow {
    const Reduction* reduction;
    Wanted wanted;
    Scalar (*result)(const Summarized&);
    /// Whether its kernel ignores NaN.
    bool ignores_nan = false;
    /// What its `nan` form puts in the place of NaN, if that is composed.
    std::optional<double> nan_filler{};
};

const StatisticRow* statistic_for(const Reduction& reduce) {
    static const std::array table{
        StatisticRow{&reduction::sum, Wanted::totals, total_of, false, 0.0},
        StatisticRow{&reduction::mean, Wanted::totals, total_of},
        StatisticRow{&reduction::nanmean, Wanted::totals, total_of, true},
        StatisticRow{&reduction::min, Wanted::min, lowest_of, false, HUGE_VAL},
        StatisticRow{&reduction::max, Wanted::max, highest_of, false, -HUGE_VAL},
        StatisticRow{&reduction::all, Wanted::min, lowest_of},
        StatisticRow{&reduction::any, Wanted::max, highest_of},
        StatisticRow{&reduction::real_var, Wanted::all_but_totals, variance_of},
        StatisticRow{&reduction::real_std, Wanted::all_but_totals, deviation_of},
        StatisticRow{&reduction::real_nanvar, Wanted::all_but_totals, variance_of, true},
        StatisticRow{&reduction::real_nanstd, Wanted::all_but_totals, deviation_of, true},
    };
    const auto* found = std::ranges::find(table, &reduce, &StatisticRow::reduction);
    return found != table.end() ? found : nullptr;
}

/// The stored tensor as a leaf that costs only the blocks that `region_statistics` reads.
Expr unknown_blocks(const StoredSource& source) {
    return leaf(dense::skipping(source.tensor, [source](Index number, const Statistics& /*found*/) {
        return source.holds_block(number);
    }));
}

class StatisticNode final : public Node {
public:
    StatisticNode(const ReduceNode& reduce, const StatisticRow& statistic,
                  const StoredSource& source, bool fills_nan)
        : Node(reduce.type(), {unknown_blocks(source)}),
          statistic_(&statistic),
          source_(source),
          divisor_(reduce.divisor()),
          fills_nan_(fills_nan) {}

    std::string describe() const override {
        return std::string(statistic_->reduction->name) + " by blocks";
    }
    Region demand(std::size_t /*input*/, const Region& /*window*/) const override {
        return *source_.region;
    }

    TensorPtr lower(const Lowering& /*plan*/) const override {
        check_dense_extent(shape_of(*source_.region));
        Summarized x{dense::region_statistics(*source_.tensor, *source_.region, statistic_->wanted),
                     divisor_, type().dtype};
        if (statistic_->ignores_nan) x.divisor -= static_cast<double>(x.found.nan);
        if (statistic_->ignores_nan || fills_nan_) x.found.nan = 0;
        const bool has_too_few = statistic_->ignores_nan && x.divisor <= 0;
        const Scalar result = has_too_few ? Scalar::floating(NAN) : statistic_->result(x);
        return array_tensor(Array::filled(result.cast(type().dtype), {}));
    }

private:
    const StatisticRow* statistic_;
    StoredSource source_;
    double divisor_;
    bool fills_nan_;
};

/// The `x` of `where(isnan(x), filler, x)`.
const Expr* with_nan_filled(const Expr& filled, double filler) {
    const Operands* operands = op::where.operands_of(filled);
    const Operands* tested = operands != nullptr ? op::isnan.operands_of((*operands)[0]) : nullptr;
    if (tested == nullptr || !(*tested)[0].is((*operands)[2])) return nullptr;
    const std::optional<Scalar> constant = known_number((*operands)[1]);
    return constant && constant->real() == filler ? &(*operands)[2] : nullptr;
}

}  // namespace

std::optional<Expr> reduce_from_statistics(const Expr& x) {
    const auto* node = x.rank() == 0 ? pending_as<ReduceNode>(x) : nullptr;
    const StatisticRow* statistic = node != nullptr ? statistic_for(node->reduction()) : nullptr;
    if (statistic == nullptr) return std::nullopt;

    const Expr& operand = node->inputs()[0];
    const Expr* filled =
        statistic->nan_filler ? with_nan_filled(operand, *statistic->nan_filler) : nullptr;
    const std::optional<StoredSource> source =
        StoredSource::of(filled != nullptr ? *filled : operand);
    if (!source || !source->has_whole_blocks()) return std::nullopt;
    // An exact result has the same bits in any order, so it is free to take the usual kernel.
    if (!is_float(x.dtype()) && !source->has_statistics()) return std::nullopt;
    return make_node<StatisticNode>(*node, *statistic, *source, filled != nullptr);
}

}  // namespace eindb
