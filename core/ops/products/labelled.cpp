#include "core/ops/products/labelled.h"

#include <algorithm>
#include <iterator>

#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/products/order.h"
#include "core/ops/products/product.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// An intermediate result that is expected to be fuller than this is kept dense.
constexpr double densest_sparse_result = 0.25;

LabelSet set_of(const TermLabels& labels) {
    LabelSet set;
    for (const std::size_t label : labels) set.set(label);
    return set;
}

TermLabels only(TermLabels labels, const LabelSet& wanted) {
    std::erase_if(labels, [&](std::size_t label) { return !wanted[label]; });
    return labels;
}

TermLabels chain(TermLabels first, const TermLabels& second, const TermLabels& third) {
    first.insert(first.end(), second.begin(), second.end());
    first.insert(first.end(), third.begin(), third.end());
    return first;
}

Axes axes_of(const LabelledTerm& term, const TermLabels& labels) {
    Axes axes;
    for (const std::size_t label : labels)
        axes.push_back(std::ranges::find(term.labels, label) - term.labels.begin());
    return axes;
}

/// The term with its axes in the order of `labels`, and one of extent 1 for each that it lacks.
Expr arranged(const LabelledTerm& term, const TermLabels& labels) {
    IndexMap map{std::vector<IndexMap::InputAxis>(term.labels.size()), Shape(labels.size(), 1)};
    const Axes axes = axes_of(term, labels);
    for (std::size_t position = 0; position < axes.size(); ++position) {
        if (axes[position] == term.labels.size()) continue;
        map.input_axes[axes[position]].follows = position;
        map.shape[position] = term.values.shape()[axes[position]];
    }
    return view(term.values, map);
}

void take_diagonals(LabelledTerm& term) {
    for (std::size_t second = 1; second < term.labels.size();) {
        const std::size_t label = term.labels[second];
        const std::size_t first = axes_of(term, {label})[0];
        if (first == second) {
            ++second;
            continue;
        }
        term.values =
            move_axis(diagonal(term.values, 0, first, second), term.labels.size() - 2, first);
        term.labels.erase(term.labels.begin() + static_cast<Index>(second));
    }
}

void drop_broadcast_axes(LabelledTerm& term, const std::array<Index, max_labels>& extents) {
    LabelSet broadcast;
    for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
        broadcast[term.labels[axis]] = term.values.shape()[axis] != extents[term.labels[axis]];
    }
    if (broadcast.none()) return;
    term.values = squeeze(term.values, axes_of(term, only(term.labels, broadcast)));
    term.labels = only(term.labels, ~broadcast);
}

/// Unlike `sum`, a contraction keeps its dtype.
LabelledTerm sum_out(const LabelledTerm& term, const LabelSet& kept) {
    const Axes axes = axes_of(term, only(term.labels, ~kept));
    if (axes.empty()) return term;
    const DType dtype = term.values.dtype();
    const Reduction& reduce = dtype == DType::boolean ? reduction::any : reduction::sum;
    return {cast(reduce(term.values, axes), dtype), only(term.labels, kept)};
}

/// Takes a sparse expression to have as many entries as the tensor that it was made from.
double estimate_density(const Expr& x) {
    if (!x.is_sparse()) return 1;
    const Expr* source = &x;
    while (!source->node().held()) {
        const auto& inputs = source->node().inputs();
        const auto sparse_input = std::ranges::find_if(inputs, &Expr::is_sparse);
        if (sparse_input == inputs.end()) break;
        source = &*sparse_input;
    }
    const TensorPtr& held = source->node().held();
    const auto count = held ? sparse_view(held)->known_count() : std::nullopt;
    const double entries =
        count ? static_cast<double>(*count + 1) : cell_count(source->shape()) / 100;
    const double cells = cell_count(x.shape());
    return entries < cells ? entries / cells : 1;
}

TermSketch sketch_of(const LabelledTerm& term) {
    TermSketch sketch{set_of(term.labels), estimate_density(term.values)};
    if (term.values.is_sparse() && !term.labels.empty()) sketch.innermost.set(term.labels.back());
    return sketch;
}

LabelledTerm contract_pair(const LabelledTerm& a, const LabelledTerm& b, const LabelSet& kept,
                           Layout layout) {
    const LabelSet shared = set_of(a.labels) & set_of(b.labels);
    const TermLabels& leading =
        cell_count(a.values.shape()) >= cell_count(b.values.shape()) ? a.labels : b.labels;
    const TermLabels batch = only(leading, shared & kept);
    const TermLabels inner = only(leading, shared & ~kept);
    const TermLabels left = only(a.labels, ~shared);
    const TermLabels right = only(b.labels, ~shared);

    // Where no element is used twice, or nothing is summed, a fused loop beats a matrix product.
    // So it does for matrices times vectors that interleave, which BLAS would have to copy apart.
    const bool is_dense = !a.values.is_sparse() && !b.values.is_sparse();
    const bool interleaves = !batch.empty() && batch.back() == leading.back();
    const bool has_little_reuse =
        interleaves ? left.empty() || right.empty() : left.empty() && right.empty();
    if (is_dense && (inner.empty() || has_little_reuse)) {
        const TermLabels all =
            chain(leading, only(left, ~set_of(leading)), only(right, ~set_of(leading)));
        return sum_out({arranged(a, all) * arranged(b, all), all}, kept);
    }
    return {product(arranged(a, chain(batch, left, inner)), arranged(b, chain(batch, inner, right)),
                    {batch.size(), left.size(), inner.size(), right.size()}, layout),
            chain(batch, left, right)};
}

/// Whether the result comes out nearer the output's order with `b` on the left.
bool prefers_swap(const LabelledTerm& a, const LabelledTerm& b, const TermLabels& output) {
    const TermLabels unshared = only(output, set_of(a.labels) ^ set_of(b.labels));
    return !unshared.empty() && set_of(b.labels)[unshared[0]];
}

/// Leaves each term with distinct labels, at their full extents, that something else needs.
std::array<Index, max_labels> simplify(std::vector<LabelledTerm>& terms, const TermLabels& output) {
    std::array<Index, max_labels> extents{};
    extents.fill(1);
    for (LabelledTerm& term : terms) {
        take_diagonals(term);
        for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
            if (term.values.shape()[axis] != 1)
                extents[term.labels[axis]] = term.values.shape()[axis];
        }
    }
    LabelSet seen;
    LabelSet needed = set_of(output);
    for (LabelledTerm& term : terms) {
        drop_broadcast_axes(term, extents);
        needed |= seen & set_of(term.labels);
        seen |= set_of(term.labels);
    }
    for (LabelledTerm& term : terms) term = sum_out(term, needed);
    return extents;
}

}  // namespace

Expr contract_terms(std::vector<LabelledTerm> terms, const TermLabels& output) {
    DType dtype = DType::boolean;
    bool all_sparse = !output.empty();
    for (const LabelledTerm& term : terms) {
        dtype = promote(dtype, term.values.dtype());
        all_sparse &= term.values.is_sparse() || (term.labels.empty() && terms.size() > 1);
    }
    for (LabelledTerm& term : terms)
        term.values = cast(cast(term.values, dtype), compute_dtype(dtype));
    const auto extents = simplify(terms, output);

    std::vector<TermSketch> sketches;
    sketches.reserve(terms.size());
    std::ranges::transform(terms, std::back_inserter(sketches), sketch_of);
    for (const PairStep& step : choose_order(sketches, set_of(output), extents)) {
        LabelledTerm a = terms[step.first];
        LabelledTerm b = terms[step.second];
        terms.erase(terms.begin() + static_cast<Index>(step.second));
        terms.erase(terms.begin() + static_cast<Index>(step.first));
        if (terms.empty() && prefers_swap(a, b, output)) std::swap(a, b);

        const bool is_thin = !terms.empty() && step.result.density < densest_sparse_result;
        const bool is_sparse =
            (all_sparse || is_thin) && (a.values.is_sparse() || b.values.is_sparse());
        terms.push_back(
            contract_pair(a, b, step.result.labels, is_sparse ? Layout::sparse : Layout::dense));
    }
    return with_layout(cast(arranged(terms[0], output), dtype),
                       all_sparse ? Layout::sparse : Layout::dense);
}

}  // namespace eindb
