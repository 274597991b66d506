#include "core/sparse/math/folds.h"

#include <limits>

#include "core/base/error.h"
#include "core/sparse/axes.h"
#include "core/sparse/math/compensated.h"

namespace eindb::sparse {
namespace {

// A state takes a group's values in runs, with their row-major positions if it is `positional`,
// and gives its result when told how many cells the group has.

constexpr Index beyond_int64 = std::numeric_limits<Index>::max();

template <class T>
struct SumState {
    using Element = T;
    static constexpr bool positional = false;

    double divisor = 1;
    CompensatedSum<T> total{};

    void add(const T* values, const Index* /*positions*/, Index count) {
        CompensatedSum<T> sum = total;
        for (Index i = 0; i < count; ++i) sum.add(values[i]);
        total = sum;
    }
    T finish(double /*cells*/) const {
        if constexpr (std::is_integral_v<T>) {
            return total.value();
        } else {
            return total.value() / divisor;
        }
    }
};

double squared(double x) { return x * x; }

/// Two passes over each run, and Chan's formula between runs and for the zeros.
struct SpreadState {
    using Element = double;
    static constexpr bool positional = false;

    double divisor = 1;
    double filled = 0;
    double mean = 0;
    CompensatedSum<double> squares{};

    void add(const double* values, const Index* /*positions*/, Index count) {
        // Measured from one of the values, equal values have no spread at all.
        CompensatedSum<double> sum;
        for (Index i = 0; i < count; ++i) sum.add(values[i] - values[0]);
        const auto added = static_cast<double>(count);
        const double shift = sum.value() / added;
        for (Index i = 0; i < count; ++i) squares.add(squared(values[i] - values[0] - shift));
        const double step = values[0] - mean + shift;
        const double share = added / (filled + added);
        if (filled > 0) squares.add(squared(step) * filled * share);
        mean += step * share;
        filled += added;
    }
    double finish(double cells) const {
        const double unfilled_share = std::isinf(cells) ? 1 : (cells - filled) / cells;
        const double from_zeros = cells > filled ? squared(mean) * filled * unfilled_share : 0;
        return (squares.value() + from_zeros) / divisor;
    }
};

template <class T>
struct ProductStep {
    T product{1};

    void take(T value, Index /*position*/) { product *= value; }
    T result() const { return product; }
};

template <class T>
bool is_not_a_number(T x) {
    if constexpr (ComplexElement<T>) return std::isnan(x.real()) || std::isnan(x.imag());
    if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
    return false;
}

template <class T>
bool precedes(T a, T b) {
    if constexpr (ComplexElement<T>) {
        return std::pair{a.real(), a.imag()} < std::pair{b.real(), b.imag()};
    } else {
        return a < b;
    }
}

/// As in NumPy, the first of equals wins, and the first NaN beats everything.
template <class T>
struct ExtremeStep {
    bool largest = false;
    T best{};
    Index best_position = -1;

    void take(T value, Index position) {
        if (is_not_a_number(best)) return;
        if (best_position < 0 || is_not_a_number(value) ||
            (largest ? precedes(best, value) : precedes(value, best))) {
            best = value;
            best_position = position;
        }
    }
    T result() const { return best; }
};

template <class T>
struct PositionStep : ExtremeStep<T> {
    Index result() const {
        if (this->best_position == beyond_int64) {
            fail(ErrorCode::too_large,
                 "the position of the extreme value does not fit in int64; search along one axis");
        }
        return this->best_position;
    }
};

/// For steps to which a second zero makes no difference: the first unfilled cell stands for all.
template <class T, class Step>
struct FirstGapState {
    using Element = T;
    static constexpr bool positional = true;

    Step step{};
    Index filled = 0;
    bool gap_seen = false;

    void add(const T* values, const Index* positions, Index count) {
        for (Index i = 0; i < count; ++i, ++filled) {
            if (!gap_seen && positions[i] != filled) {
                step.take(T{}, filled);
                gap_seen = true;
            }
            step.take(values[i], positions[i]);
        }
    }
    auto finish(double cells) {
        if (!gap_seen && static_cast<double>(filled) < cells) step.take(T{}, filled);
        return step.result();
    }
};

template <class T>
constexpr DType wide_dtype() {
    if (ComplexElement<T>) return DType::complex128;
    if (std::is_floating_point_v<T>) return DType::float64;
    return std::is_signed_v<T> ? DType::int64 : DType::uint64;
}

/// What the folds of one reduction share, whatever their state.
struct FoldSetting {
    DType through;  ///< Values are cast to this on their way to the state's type.
    DType to;
    Shape shape;
    std::size_t kept;

    Axes reduced() const { return axis_run(kept, shape.size() - kept); }
    double cells() const { return cell_count(pick(shape, reduced())); }

    /// Row-major over the reduced axes, saturating at `beyond_int64`.
    std::vector<Index> positions(const Entries& entries) const {
        std::vector<Index> all(static_cast<std::size_t>(entries.count()));
        for (const std::size_t axis : reduced()) {
            const Index extent = shape[axis];
            const Index* number = entries.axis(axis);
            for (Index& position : all) {
                if (__builtin_mul_overflow(position, extent, &position) ||
                    __builtin_add_overflow(position, *number, &position)) {
                    position = beyond_int64;
                }
                ++number;
            }
        }
        return all;
    }
};

template <class State>
class StateFold final : public Fold {
public:
    StateFold(State initial, FoldSetting setting)
        : initial_(initial), setting_(std::move(setting)), cells_(setting_.cells()) {}

    Array fold_each(const Entries& groups, const Positions& starts) const override {
        const Runs runs = runs_of(groups);
        const Array results = Array::allocate(wide_dtype<Result>(), {std::ssize(starts) - 1});
        auto* result = results.mutable_data<Result>();
        for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
            State state = initial_;
            runs.add_to(state, starts[i], starts[i + 1] - starts[i]);
            result[i] = state.finish(cells_);
        }
        return cast_values(results, setting_.to);
    }

    Array fold_one(const std::function<std::optional<Entries>()>& next) const override {
        State state = initial_;
        while (const std::optional<Entries> batch = next()) {
            runs_of(*batch).add_to(state, 0, batch->count());
        }
        const Result result = state.finish(cells_);
        return cast_values(Array::copy_of(wide_dtype<Result>(), {1}, &result), setting_.to);
    }

private:
    using Element = typename State::Element;
    using Result = decltype(std::declval<State>().finish(0.0));

    struct Runs {
        Array values;
        std::vector<Index> positions;

        void add_to(State& state, Index first, Index count) const {
            state.add(values.data<Element>() + first,
                      State::positional ? positions.data() + first : nullptr, count);
        }
    };

    Runs runs_of(const Entries& entries) const {
        return {cast_values(cast_values(entries.values, setting_.through), wide_dtype<Element>()),
                State::positional ? setting_.positions(entries) : std::vector<Index>()};
    }

    State initial_;
    FoldSetting setting_;
    double cells_;
};

template <class State>
std::unique_ptr<Fold> fold_with(State initial, const FoldSetting& setting) {
    return std::make_unique<StateFold<State>>(initial, setting);
}

template <class T>
std::unique_ptr<Fold> arithmetic_fold(Reduction reduction, const FoldSetting& setting) {
    if (reduction == Reduction::prod) return fold_with(FirstGapState<T, ProductStep<T>>{}, setting);
    return fold_with(SumState<T>{reduction == Reduction::mean ? setting.cells() : 1}, setting);
}

template <class T>
std::unique_ptr<Fold> extreme_fold(Reduction reduction, const FoldSetting& setting) {
    if (reduction == Reduction::argmin || reduction == Reduction::argmax) {
        const PositionStep<T> step{{reduction == Reduction::argmax}};
        return fold_with(FirstGapState<T, PositionStep<T>>{step}, setting);
    }
    const ExtremeStep<T> step{reduction == Reduction::max || reduction == Reduction::any};
    return fold_with(FirstGapState<T, ExtremeStep<T>>{step}, setting);
}

}  // namespace

DType accumulator_dtype(DType dtype) {
    if (is_complex(dtype)) return DType::complex128;
    return is_float(dtype) ? DType::float64 : DType::uint64;
}

std::unique_ptr<Fold> Fold::of(Reduction reduction, DType from, DType to, const Shape& shape,
                               std::size_t kept) {
    const bool logical = reduction == Reduction::any || reduction == Reduction::all;
    const FoldSetting setting{logical ? DType::boolean : from, to, shape, kept};
    if (reduction == Reduction::sum || reduction == Reduction::mean ||
        reduction == Reduction::prod) {
        if (is_complex(to)) return arithmetic_fold<Complex128>(reduction, setting);
        if (is_float(to)) return arithmetic_fold<double>(reduction, setting);
        return arithmetic_fold<std::uint64_t>(reduction, setting);
    }
    if (is_complex(setting.through)) return extreme_fold<Complex128>(reduction, setting);
    if (is_float(setting.through)) return extreme_fold<double>(reduction, setting);
    if (is_signed(setting.through)) return extreme_fold<std::int64_t>(reduction, setting);
    return extreme_fold<std::uint64_t>(reduction, setting);
}

std::unique_ptr<Fold> Fold::of_spread(double divisor, DType from, DType to, const Shape& shape,
                                      std::size_t kept) {
    const FoldSetting setting{from, to, shape, kept};
    return fold_with(SpreadState{divisor}, setting);
}

}  // namespace eindb::sparse
