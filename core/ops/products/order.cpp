#include "core/ops/products/order.h"

#include <algorithm>
#include <optional>

#include "core/base/job.h"

namespace eindb {
namespace {

constexpr std::size_t most_terms_searched = 6;

class OrderSearch {
public:
    OrderSearch(const LabelSet& output, const std::array<Index, max_labels>& extents)
        : output_(output) {
        for (std::size_t label = 0; label < max_labels; ++label) {
            if (extents[label] > 1)
                extents_.emplace_back(label, static_cast<double>(extents[label]));
        }
    }

    struct Order {
        double cost = 0;
        std::vector<PairStep> steps;
    };

    /// With `exhaustive`, all the remaining steps; otherwise only the cheapest next one.
    Order best(const std::vector<TermSketch>& terms, bool exhaustive) const {
        std::optional<Order> best;
        const Sharing sharing(terms);
        for (std::size_t second = 1; second < terms.size(); ++second) {
            check_job();
            for (std::size_t first = 0; first < second; ++first) {
                Order order = one_step(terms, first, second, sharing);
                if (best && order.cost >= best->cost) continue;
                if (exhaustive && terms.size() > 2) {
                    const Order rest = this->best(after(terms, order.steps[0]), true);
                    order.cost += rest.cost;
                    order.steps.insert(order.steps.end(), rest.steps.begin(), rest.steps.end());
                }
                if (!best || order.cost < best->cost) best = std::move(order);
            }
        }
        return *best;
    }

    static std::vector<TermSketch> after(std::vector<TermSketch> terms, const PairStep& step) {
        terms.erase(terms.begin() + static_cast<Index>(step.second));
        terms.erase(terms.begin() + static_cast<Index>(step.first));
        terms.push_back(step.result);
        return terms;
    }

private:
    /// The labels that at least two, and at least three, of the terms carry.
    struct Sharing {
        explicit Sharing(const std::vector<TermSketch>& terms) {
            LabelSet once;
            for (const TermSketch& term : terms) {
                thrice |= twice & term.labels;
                twice |= once & term.labels;
                once |= term.labels;
            }
        }
        LabelSet twice;
        LabelSet thrice;
    };

    Order one_step(const std::vector<TermSketch>& terms, std::size_t first, std::size_t second,
                   const Sharing& sharing) const {
        const TermSketch& a = terms[first];
        const TermSketch& b = terms[second];
        const LabelSet all = a.labels | b.labels;
        const LabelSet elsewhere = sharing.thrice | (sharing.twice & (a.labels ^ b.labels));
        const LabelSet kept = all & (output_ | elsewhere);

        const double multiplications = size(all) * a.density * b.density;
        const double density = std::min(1.0, a.density * b.density * size(all & ~kept));
        // A sum that goes across the order of the entries must scatter them into the whole result.
        const auto scatters = [&](const TermSketch& term) {
            return (term.innermost & kept).any() && (term.labels & ~kept).any();
        };
        const double effort = scatters(a) || scatters(b) ? 2 : 1;
        return {effort * multiplications + size(kept) * density,
                {{first, second, {kept, density}}}};
    }

    double size(const LabelSet& labels) const {
        double size = 1;
        for (const auto& [label, extent] : extents_) size *= labels[label] ? extent : 1;
        return size;
    }

    LabelSet output_;
    std::vector<std::pair<std::size_t, double>> extents_;
};

}  // namespace

std::vector<PairStep> choose_order(std::vector<TermSketch> terms, const LabelSet& output,
                                   const std::array<Index, max_labels>& extents) {
    const OrderSearch search(output, extents);
    std::vector<PairStep> steps;
    while (terms.size() > 1) {
        for (const PairStep& step : search.best(terms, terms.size() <= most_terms_searched).steps) {
            terms = OrderSearch::after(std::move(terms), step);
            steps.push_back(step);
        }
    }
    return steps;
}

}  // namespace eindb
