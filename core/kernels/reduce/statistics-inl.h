// The mean, the Euclidean length, the variance and the standard deviation, in the form that
// `Rescaled` takes. Highway includes this once for each instruction set.
#if defined(EINDB_STATISTICS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_STATISTICS_INL_H
#undef EINDB_STATISTICS_INL_H
#else
#define EINDB_STATISTICS_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/reduce/kernels-inl.h"
#include "core/kernels/reduce/rescaled-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

template <class T>
HWY_INLINE void multiply(Compensated<T>& total, double factor) {
    total.sum *= factor;
    total.error *= factor;
}

template <class T, Nans nans>
struct Terms : Sum<T> {
    static HWY_INLINE Wide<T> lift(T x) { return is_skipped<nans>(x) ? T{} : x; }
};

/// What the statistics share that are one sum, of the terms that `Fold` lifts.
template <class Fold>
struct OneSum {
    using Element = typename Fold::Element;
    using Partial = Compensated<Wide<Element>>;

    class Block {
    public:
        Block(const DenseRows& block, const double* /*skipped*/) {
            fold<Fold>(block, sums_.data());
        }
        HWY_INLINE Partial operator[](Index i) { return {sums_[i], {}}; }

    private:
        Columns<Wide<Element>> sums_;
    };

    static HWY_INLINE Partial of_run(const ScaledRun<Element>& run) {
        Partial total;
        for (Index i = 0; i < run.count; ++i) {
            add_to(total, Fold::lift(static_cast<Element>(run[i])));
        }
        return total;
    }

    static HWY_INLINE void merge(Partial& into, const Partial& from) { add_to(into, from); }
    static HWY_INLINE double size(const Partial& total) {
        return rough_size(total.sum) + rough_size(total.error);
    }
};

template <class T, Nans treatment>
struct Mean : OneSum<Terms<T, treatment>> {
    using Partial = Compensated<Wide<T>>;
    static constexpr Nans nans = treatment;
    static constexpr double least_size = 0;
    static constexpr double most_size = 0x1p900;
    static constexpr double large_unit = 0x1p128;

    static HWY_INLINE void scale(Partial& total, double factor) { multiply(total, factor); }
    static HWY_INLINE Wide<T> result(const Partial& total, double count, double unit) {
        return value_of(total) / count * unit;
    }
};

/// These leave room for 2^64 terms above, and for the square of a last digit below.
struct LimitsOfSquares {
    static constexpr double least_size = 0x1p-700;
    static constexpr double most_size = 0x1p800;
    static constexpr double large_unit = 0x1p600;

    /// The factor's own square may underflow.
    static HWY_INLINE void scale_squares(Compensated<double>& squares, double factor) {
        multiply(squares, factor);
        multiply(squares, factor);
    }
};

struct DoubleLength : OneSum<SquareTerms<double>>, LimitsOfSquares {
    static constexpr Nans nans = Nans::kept;

    static HWY_INLINE void scale(Partial& total, double factor) { scale_squares(total, factor); }
    static HWY_INLINE double result(const Partial& total, double /*divisor*/, double unit) {
        return std::sqrt(value_of(total)) * unit;
    }
};

/// Sums the distances from each column's centre, raised to `power`.
template <class T, int power, Nans nans>
struct Distances : Sum<T> {
    static constexpr bool centred = true;

    static HWY_INLINE double lift(T x, double centre) {
        const double value = x;
        const double distance = (is_skipped<nans>(value) ? centre : value) - centre;
        return power == 1 ? distance : distance * distance;
    }
};

/// Reads each block again while it is in the cache, and merges blocks by Chan's formula.
template <class T, Nans treatment>
struct Variance : LimitsOfSquares {
    using Element = T;
    static constexpr Nans nans = treatment;
    /// The mean is `centre + offset`, so that it keeps its digits when the spread is tiny.
    struct Partial {
        double count;
        double centre;
        double offset;
        Compensated<double> squares;
    };

    class Block {
    public:
        Block(const DenseRows& block, const double* skipped)
            : rows_(static_cast<double>(block.rows)), skipped_(skipped) {
            find_means(block);
            fold<Distances<T, 2, nans>>(block, squares_.data(), centres_.data());
        }

        HWY_INLINE Partial operator[](Index i) {
            const double about_mean = squares_[i] - count(i) * offsets_[i] * offsets_[i];
            return {count(i), centres_[i], offsets_[i], {about_mean < 0 ? 0 : about_mean, 0}};
        }

    private:
        HWY_INLINE double count(Index i) const {
            return nans == Nans::skipped ? rows_ - skipped_[i] : rows_;
        }

        HWY_INLINE void find_means(const DenseRows& block) {
            if constexpr (std::is_same_v<T, float> || nans == Nans::skipped) {
                fold<Terms<T, nans>>(block, centres_.data());
                for (Index i = 0; i < block.width; ++i) centres_[i] /= std::max(count(i), 1.0);
            } else {
                std::copy_n(block.elements<T>(), block.width, centres_.data());
            }
            if constexpr (std::is_same_v<T, float>) {
                std::fill_n(offsets_.data(), block.width, 0.0);
            } else {
                fold<Distances<T, 1, nans>>(block, offsets_.data(), centres_.data());
                for (Index i = 0; i < block.width; ++i) {
                    const double distance = offsets_[i] / std::max(count(i), 1.0);
                    const double centre = centres_[i] + distance;
                    offsets_[i] = (centres_[i] - centre) + distance;
                    centres_[i] = centre;
                }
            }
        }

        double rows_;
        const double* skipped_;
        Columns<double> centres_;
        Columns<double> offsets_;
        Columns<double> squares_;
    };

    /// Measured from one of the values, equal values have no spread at all.
    static HWY_INLINE Partial of_run(const ScaledRun<T>& run) {
        Partial found{};
        Compensated<double> distances;
        for (Index i = 0; i < run.count; ++i) {
            if (is_skipped<nans>(run[i])) continue;
            if (found.count == 0) found.centre = run[i];
            found.count += 1;
            add_to(distances, run[i] - found.centre);
        }
        found.offset = value_of(distances) / std::max(found.count, 1.0);
        for (Index i = 0; i < run.count; ++i) {
            const double deviation = run[i] - found.centre - found.offset;
            if (!is_skipped<nans>(run[i])) add_to(found.squares, deviation * deviation);
        }
        return found;
    }

    static HWY_INLINE Partial of_zeros(double count) {
        return {std::min(count, std::numeric_limits<double>::max()), 0, 0, {}};
    }

    static HWY_INLINE void merge(Partial& into, const Partial& from) {
        if (into.count == 0) {
            into = from;
            return;
        }
        const double gap = (from.centre - into.centre) + (from.offset - into.offset);
        const double shift = gap * (from.count / (into.count + from.count));
        add_to(into.squares, from.squares.sum + gap * shift * into.count);
        into.squares.error += from.squares.error;
        into.offset += shift;
        into.count += from.count;
    }

    static HWY_INLINE double size(const Partial& partial) {
        return partial.centre * partial.centre + partial.squares.sum;
    }

    static HWY_INLINE void scale(Partial& partial, double factor) {
        partial.centre *= factor;
        partial.offset *= factor;
        scale_squares(partial.squares, factor);
    }

    static HWY_INLINE double result(const Partial& partial, double divisor, double unit) {
        return value_of(partial.squares) / divisor * unit * unit;
    }
};

template <class T, Nans nans>
struct Deviation : Variance<T, nans> {
    using Partial = typename Variance<T, nans>::Partial;

    static HWY_INLINE double result(const Partial& partial, double divisor, double unit) {
        return std::sqrt(value_of(partial.squares) / divisor) * unit;
    }
};

// Single precision needs no rescaling, since it is summed in double.
template <class T>
using Average =
    std::conditional_t<std::is_same_v<T, Wide<T>>, Rescaled<Mean<T, Nans::kept>>, Sum<T>>;
template <class T>
using Length = std::conditional_t<std::is_same_v<T, float>, FloatLength, Rescaled<DoubleLength>>;

template <class T>
const Reducer* statistic_reducers(std::string_view name) {
    using enum Nans;
    if constexpr (!std::is_integral_v<T>) {
        if (name == "mean") return &Kernels<Average<T>, Summands::elements>::reducer;
        if (name == "nanmean") return &Kernels<Rescaled<Mean<T, skipped>>>::reducer;
    }
    if constexpr (std::is_floating_point_v<T>) {
        if (name == "norm") return &Kernels<Length<T>, Summands::squares_under_root>::reducer;
        if (name == "squares") return &Kernels<Squares<T>>::reducer;
        if (name == "variance") return &Kernels<Rescaled<Variance<T, kept>>>::reducer;
        if (name == "std") return &Kernels<Rescaled<Deviation<T, kept>>>::reducer;
        if (name == "nanvar") return &Kernels<Rescaled<Variance<T, skipped>>>::reducer;
        if (name == "nanstd") return &Kernels<Rescaled<Deviation<T, skipped>>>::reducer;
    }
    return nullptr;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
