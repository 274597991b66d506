#include "core/inspect/histogram.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <vector>

#include "core/base/error.h"
#include "core/inspect/batches.h"
#include "core/inspect/statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/order.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/entries.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

template <class Number>
bool is_rising_as(const Array& edges, DType dtype) {
    const Array numbers = sparse::cast_values(edges, dtype);
    const std::span<const Number> all(numbers.data<Number>(), numbers.size());
    return std::ranges::adjacent_find(all, [](Number a, Number b) { return !(a <= b); }) ==
           all.end();
}

/// Equal neighbours are allowed. Integers are compared exactly.
bool is_rising(const Array& edges) {
    if (is_signed(edges.dtype())) return is_rising_as<std::int64_t>(edges, DType::int64);
    if (is_unsigned(edges.dtype())) return is_rising_as<std::uint64_t>(edges, DType::uint64);
    return is_rising_as<double>(edges, DType::float64);
}

class Bins {
public:
    explicit Bins(const Array& edges)
        : owner_(sparse::cast_values(edges, DType::float64)),
          edges_(owner_.data<double>(), owner_.size()) {
        if (edges.rank() != 1 || edges_.size() < 2 || !is_rising(edges)) {
            fail(ErrorCode::bad_request,
                 "bins must be a number, or a rising vector of two or more edges");
        }
        per_unit_ = static_cast<double>(count()) / (edges_.back() - edges_.front());
    }

    Index count() const { return std::ssize(edges_) - 1; }

    /// The bin of `value`, or `count()` if it has none.
    Index find(double value) const {
        if (!(value >= edges_.front() && value <= edges_.back())) return count();
        // For equal bins this guess is nearly always right.
        const double guess = (value - edges_.front()) * per_unit_;
        const Index bin =
            guess < static_cast<double>(count()) ? static_cast<Index>(guess) : count() - 1;
        if (edges_[bin] <= value && value < edges_[bin + 1]) return bin;
        return std::upper_bound(edges_.begin(), edges_.end() - 1, value) - edges_.begin() - 1;
    }

    /// Whether the edges reach where a double cannot tell integers apart.
    bool passes_exact_integers() const {
        return std::max(-edges_.front(), edges_.back()) >= 0x1p53;
    }

private:
    Array owner_;
    std::span<const double> edges_;
    double per_unit_;
};

void check_real(const Expr& x) {
    if (is_complex(x.dtype()))
        fail(ErrorCode::type_error, "complex values have no order; take abs or real first");
}

Array count_values(const Expr& x, const Bins& bins) {
    const Index slots = bins.count() + 1;
    const Index runs = std::clamp<Index>((Index{1} << 20U) / slots, 1, 64);
    const Reservation room = Reservation::require((runs + 1) * slots * sizeof(Index), "the bins");
    std::vector<std::vector<Index>> tallies(runs);
    for_each_batch(plan(x), runs, [&](Index run, const Array& batch) {
        const Array values = sparse::cast_values(batch, DType::float64);
        tallies[run].resize(slots);
        for (const double value : std::span(values.data<double>(), values.size()))
            ++tallies[run][bins.find(value)];
    });

    const Array totals = Array::zeros(DType::int64, {slots});
    Index listed = 0;
    for (const std::vector<Index>& tally : tallies) {
        for (Index bin = 0; bin < std::ssize(tally); ++bin) {
            totals.mutable_data<Index>()[bin] += tally[bin];
            listed += tally[bin];
        }
    }
    if (const Index bin = bins.find(0); bin < bins.count()) {
        totals.mutable_data<Index>()[bin] += element_count(x.shape()) - listed;
    }
    return totals.slice({{0, bins.count()}});
}

Array sum_weights(const Expr& x, const Expr& weights, const Bins& bins) {
    check_real(weights);
    if (weights.shape() != x.shape()) {
        fail(ErrorCode::shape_mismatch, "the weights have shape {}, but the values {}",
             to_string(weights.shape()), to_string(x.shape()));
    }
    const Expr pairs = stack({cast(x, DType::float64), cast(weights, DType::float64)}, x.rank());
    const Array totals = Array::zeros(DType::float64, {bins.count() + 1});
    RowMajorReader reader(dense_view(plan(pairs)));
    std::optional<Index> bin;
    while (const std::optional<Array> batch = reader.next()) {
        for (const double number : std::span(batch->data<double>(), batch->size())) {
            if (bin) totals.mutable_data<double>()[*bin] += number;
            bin = bin ? std::nullopt : std::optional(bins.find(number));
        }
    }
    return totals.slice({{0, bins.count()}});
}

std::pair<double, double> finite_range(const Expr& x) {
    const Statistics found = statistics_of(x);
    if (found.non_finite() > 0) {
        fail(ErrorCode::non_finite,
             "{} of the values are not finite, so neither is their range; give range=(low, high)",
             found.non_finite());
    }
    return found.min ? std::pair(found.min->real(), found.max->real()) : std::pair(0.0, 1.0);
}

}  // namespace

Array equal_bin_edges(const Expr& x, Index bins, std::optional<std::pair<double, double>> range) {
    check_real(x);
    if (bins < 1) fail(ErrorCode::bad_request, "bins must be positive, but is {}", bins);
    auto [low, high] = range ? *range : finite_range(x);
    if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
        fail(ErrorCode::bad_request, "the range must be finite and rising, but is ({}, {})", low,
             high);
    }
    // NumPy takes a range that it found to have the values' dtype, and rounds each step to that.
    const DType dtype = is_float(x.dtype()) ? x.dtype() : DType::float64;
    const auto rounded = [&](double value) {
        return range ? value : Scalar::floating(value).cast(dtype).real();
    };
    if (low == high) std::tie(low, high) = std::pair(rounded(low - 0.5), rounded(high + 0.5));

    const Reservation room = Reservation::require(
        checked_multiply(checked_add(bins, 1), 2 * sizeof(double)), "the bins");
    const Array edges = Array::allocate(DType::float64, {bins + 1});
    const double step = rounded(rounded(high - low) / static_cast<double>(bins));
    for (Index i = 0; i < bins; ++i) {
        const auto steps = static_cast<double>(i);
        const double share = steps / static_cast<double>(bins);
        edges.mutable_data<double>()[i] = std::isfinite(step) ? rounded(rounded(steps) * step) + low
                                                              : low * (1 - share) + high * share;
    }
    edges.mutable_data<double>()[bins] = high;
    return sparse::cast_values(edges, dtype);
}

Array count_in_bins(const Expr& x, const Array& edges, const std::optional<Expr>& weights) {
    check_real(x);
    const Bins bins(edges);
    // As in NumPy, uint64 and a signed dtype meet as doubles.
    if (is_integer(promote(x.dtype(), edges.dtype())) && bins.passes_exact_integers()) {
        // Each value stands in as the number of its bin, counted from 1.
        const Expr is_last_edge = op::eq(x, full({}, edges.at({bins.count()})));
        const Expr numbers = search_sorted(leaf(edges), x, Side::right) - is_last_edge;
        return count_in_bins(numbers, evaluate(iota(edges.shape()) + number(0.5)), weights);
    }
    return weights ? sum_weights(x, *weights, bins) : count_values(x, bins);
}

}  // namespace eindb
