// The line is cut into segments as long as the window, so that each window is the end of one and
// the beginning of the next (van Herk's method). Nothing is ever subtracted, so an element leaves
// no trace in the windows that lack it.

#include "core/kernels/rolling.h"

#include <algorithm>
#include <vector>

#include "core/kernels/folds.h"

namespace eindb {
namespace {

template <class State, class Finish>
void roll_by(const RollingWindow& window, Index first, Index count, const double* values,
             double* out, const Finish& finish) {
    const Index length = window.length;
    const bool takes_all = window.skips == RollingWindow::Skips::nothing;
    const double largest = window.skips == RollingWindow::Skips::non_finite
                               ? std::numeric_limits<double>::max()
                               : std::numeric_limits<double>::infinity();
    const auto counts = [takes_all, largest](double x) {
        return takes_all || std::abs(x) <= largest;
    };
    const auto take = [values, counts](State& state, Index i) {
        if (counts(values[i])) state.add(values[i]);
    };
    std::vector<State> ends(std::min(length, count));
    Index present = std::count_if(values, values + length, counts);

    for (Index begin = 0, seam = length - first % length; begin < count;
         begin = seam, seam += length) {
        const Index stop = std::min(seam, count);
        State end;
        for (Index i = seam; i-- > begin;) {
            take(end, i);
            if (i < stop) ends[i - begin] = end;
        }
        State beginning;
        for (Index i = seam; i < begin + length; ++i) take(beginning, i);
        for (Index i = begin; i < stop; ++i) {
            State all = ends[i - begin];
            all.merge(beginning);
            out[i] = present < window.least_count ? std::numeric_limits<double>::quiet_NaN()
                                                  : finish(all, static_cast<double>(present));
            if (i + 1 == count) break;
            take(beginning, i + length);
            present += Index{counts(values[i + length])} - Index{counts(values[i])};
        }
    }
}

}  // namespace

void roll(const RollingWindow& window, Index first, Index count, const double* values,
          double* out) {
    using namespace fold;
    const auto by = [&]<class State>(State /*empty*/, const auto& finish) {
        roll_by<State>(window, first, count, values, out, finish);
    };
    const auto result = [](const auto& state, double /*present*/) { return state.result(); };
    const auto spread = [ddof = window.ddof](const auto& state, double present) {
        return state.squares / std::max(present - ddof, 0.0);
    };
    switch (window.statistic) {
        using enum RollingWindow::Statistic;
        case sum: return by(Simple<Plus<double>>{}, result);
        case min: return by(Simple<Extreme<double, false>>{}, result);
        case max: return by(Simple<Extreme<double, true>>{}, result);
        case mean:
            return by(Simple<Plus<double>>{},
                      [](const auto& state, double present) { return state.value / present; });
        case variance: return by(Variance<false>{}, spread);
        case deviation:
            return by(Variance<false>{}, [&](const auto& state, double present) {
                return std::sqrt(spread(state, present));
            });
    }
}

}  // namespace eindb
