// Which labels the result of each operation keeps. One that is not in the table keeps none, unless
// its result is a view of an argument.

#include <algorithm>
#include <array>
#include <map>

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/ops/shape/view_node.h"
#include "core/value/labels.h"
#include "protocol/language/labels/labelled_call.h"

namespace eindb::language {
namespace {

/// One tensor that a call gave.
struct Result {
    const LabelledCall& call;
    const Shape& shape;
    std::size_t index;

    /// Null unless the subject is a tensor.
    const Expr* source() const { return call.subject().get<Expr>(); }

    /// The subject's labels, for values that are no longer the stored ones.
    Labels labels() const {
        Labels own = labels_of(call.subject());
        return {std::move(own.axes), std::move(own.points)};
    }

    /// Those that the call names; all of them for None.
    Axes axes() const {
        const Value& given = call["axis"].is_none() ? call["axes"] : call["axis"];
        const std::size_t rank = source()->rank();
        if (given.is_none() || rank == 0) return all_axes(rank);
        Axes axes;
        for (const Index axis : given.to_indices()) axes.push_back(normalize_axis(axis, rank));
        return axes;
    }

    bool keeps_rank() const { return source() != nullptr && source()->rank() == shape.size(); }

    CoordinatePtr lost() const {
        return lost_coordinate(fmt::format("the axis went through {}", call.operation()));
    }
};

using LabelRule = std::optional<Labels> (*)(const Result&);

std::optional<Labels> elementwise(const Result& result) {
    // With one argument, `where` gives positions.
    if (result.call.operation() == "where" && result.call["then"].is_none()) return std::nullopt;
    return broadcast_labels(result.call.all(), result.shape);
}

/// Each element of the result stands where the subject's did.
std::optional<Labels> in_place(const Result& result) {
    if (result.source() == nullptr || result.source()->shape() != result.shape) return std::nullopt;
    return result.labels();
}

std::optional<Labels> same_values(const Result& result) {
    return in_place(result) ? std::optional(labels_of(result.call.subject())) : std::nullopt;
}

std::optional<Labels> like(const Result& result) {
    return result.call["shape"].is_none() ? in_place(result) : std::nullopt;
}

/// Any axes beyond those that are kept come first, as for a list of quantiles.
std::optional<Labels> reduced(const Result& result) {
    if (result.source() == nullptr) return std::nullopt;
    Labels labels = result.labels();
    const Axes axes = result.axes();
    if (result.call["keepdims"].to_bool()) {
        for (const std::size_t axis : axes) labels.axes[axis].coordinate = nullptr;
    } else {
        labels.axes = without_axes(labels.axes, axes);
    }
    if (labels.axes.size() > result.shape.size()) return std::nullopt;
    labels.axes.insert(labels.axes.begin(), result.shape.size() - labels.axes.size(), {});
    return labels;
}

/// The axes still mean what they did, but their positions do not.
std::optional<Labels> reordered(const Result& result) {
    if (!result.keeps_rank()) return std::nullopt;
    Labels labels = result.labels();
    for (const std::size_t axis : result.axes()) labels.axes[axis].coordinate = result.lost();
    return labels;
}

std::optional<Labels> sorting_positions(const Result& result) {
    return result.call["coords"].to_bool() ? std::nullopt : reordered(result);
}

/// The axes now stand for something else, such as groups or frequencies.
std::optional<Labels> redefined(const Result& result) {
    if (!result.keeps_rank()) return std::nullopt;
    Labels labels = result.labels();
    for (const std::size_t axis : result.axes()) labels.axes[axis] = {};
    return labels;
}

std::optional<Labels> transformed_over_axes(const Result& result) {
    return result.call["s"].is_none() ? redefined(result) : std::nullopt;
}

std::optional<Labels> grouped(const Result& result) {
    return result.index == 1 ? redefined(result) : std::nullopt;
}

/// An axis keeps its coordinate if it keeps its extent. Any new axes come last.
std::optional<Labels> resized(const Result& result) {
    if (result.source() == nullptr || result.source()->rank() > result.shape.size())
        return std::nullopt;
    Labels labels = result.labels();
    for (std::size_t axis = 0; axis < labels.axes.size(); ++axis) {
        if (result.shape[axis] != result.source()->shape()[axis])
            labels.axes[axis].coordinate = result.lost();
    }
    labels.axes.resize(result.shape.size());
    return labels;
}

/// Each difference has the label of its later element, as in xarray.
std::optional<Labels> differenced(const Result& result) {
    std::optional<Labels> labels = reordered(result);
    if (!labels || !result.call["prepend"].is_none() || !result.call["append"].is_none())
        return labels;
    const std::size_t axis = result.axes()[0];
    const Index extent = result.source()->shape()[axis];
    const Slice later{.start = extent - result.shape[axis]};
    labels->axes[axis].coordinate = sliced_coordinate(result.labels().axes[axis].coordinate, extent,
                                                      IndexMap::subscripted({extent}, {later}));
    return labels;
}

std::optional<Labels> taken(const Result& result) {
    if (result.source() == nullptr || result.axes().size() != 1) return std::nullopt;
    const Value& indices = result.call["indices"];
    const Expr positions = indices.to_tensor();
    if (result.call["mode"].to_text() != "raise" || !is_integer(positions.dtype()) ||
        is_empty(whole(result.shape)))
        return positions.rank() == 1 ? reordered(result) : std::nullopt;
    std::vector<AdvancedSubscript> subscripts(result.axes()[0], Subscript(Slice{}));
    std::vector<Value> key(subscripts.size());
    subscripts.emplace_back(positions);
    key.push_back(indices);
    return labels_of(indexed(result.call.subject(), subscripts, key));
}

std::optional<Labels> compressed(const Result& result) {
    std::optional<Labels> labels = reordered(result);
    if (!labels || result.shape.empty()) return labels;
    const std::size_t axis = result.axes()[0];
    const Expr mask = result.call["condition"].to_tensor(DType::boolean);
    if (mask.shape() == Shape{result.source()->shape()[axis]})
        labels->axes[axis].coordinate =
            taken_coordinate(result.labels().axes[axis].coordinate, mask);
    return labels;
}

/// For each axis, its label in every part. Empty unless the parts are tensors of this rank.
std::optional<std::vector<std::vector<AxisLabel>>> labels_in_parts(const Value& parts,
                                                                   std::size_t rank) {
    if (parts.get<List>() == nullptr) return std::nullopt;
    std::vector<std::vector<AxisLabel>> by_axis(rank);
    for (const Value& part : parts.to_list()) {
        if (part.get<Expr>() == nullptr || part.get<Expr>()->rank() != rank) return std::nullopt;
        const Labels labels = labels_of(part);
        for (std::size_t axis = 0; axis < rank; ++axis) by_axis[axis].push_back(labels.axes[axis]);
    }
    return by_axis;
}

std::optional<Labels> concatenated(const Result& result) {
    const auto by_axis = labels_in_parts(result.call.subject(), result.shape.size());
    if (!by_axis || result.call["axis"].is_none()) return std::nullopt;
    Labels labels;
    for (const auto& parts : *by_axis) labels.axes.push_back(common_label(parts));
    const std::size_t axis = normalize_axis(result.call["axis"].to_index(), result.shape.size());
    std::vector<CoordinatePtr> pieces;
    for (const AxisLabel& part : (*by_axis)[axis]) {
        pieces.push_back(part.coordinate != nullptr ? part.coordinate : result.lost());
    }
    labels.axes[axis].coordinate = joined_coordinate(pieces);
    return labels;
}

std::optional<Labels> stacked(const Result& result) {
    Labels labels{.axes = std::vector<AxisLabel>(result.shape.size() - 1)};
    if (const auto by_axis = labels_in_parts(result.call.subject(), labels.axes.size())) {
        std::ranges::transform(*by_axis, labels.axes.begin(),
                               [](const auto& parts) { return common_label(parts); });
    }
    const std::size_t axis = normalize_axis(result.call["axis"].to_index(), result.shape.size());
    labels.axes.insert(labels.axes.begin() + static_cast<Index>(axis), AxisLabel());
    return labels;
}

std::optional<Labels> multiplied(const Result& result) {
    const std::array<const Value*, 2> operands{&result.call["a"], &result.call["b"]};
    // Beyond matrices, `dot` does not broadcast.
    const std::size_t highest = result.call.operation() == "dot" ? 2 : max_rank;
    for (const Value* operand : operands) {
        const std::size_t rank = operand->to_tensor().rank();
        if (rank == 0 || rank > highest) return std::nullopt;
    }
    return product_labels(*operands[0], *operands[1], result.shape);
}

std::optional<Labels> outer_product(const Result& result) {
    const std::vector<AxisLabel> rows = labels_of(result.call["a"]).axes;
    if (rows.size() != 1) return std::nullopt;
    return Labels{.axes = joined(rows, labels_of(result.call["b"]).axes)};
}

/// Only for the plain form, as in `einsum("ij,jk->ik", a, b)`.
std::optional<Labels> contracted(const Result& result) {
    const std::vector<Value> arguments = result.call.all();
    const auto* given = arguments[0].get<std::string>();
    if (given == nullptr || given->find('.') != std::string::npos) return std::nullopt;
    std::string text = *given;
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    if (arrow == std::string::npos) return std::nullopt;

    const std::string output = text.substr(arrow + 2);
    if (output.size() != result.shape.size()) return std::nullopt;
    std::vector<std::vector<AxisLabel>> lined_up(output.size());
    std::size_t operand = 1;
    std::size_t axis = 0;
    for (const char letter : text.substr(0, arrow)) {
        if (letter == ',') {
            ++operand;
            axis = 0;
            continue;
        }
        const Expr* x = operand < arguments.size() ? arguments[operand].get<Expr>() : nullptr;
        if (x == nullptr || axis >= x->rank()) return std::nullopt;
        const std::size_t place = output.find(letter);
        if (place != std::string::npos && x->shape()[axis] == result.shape[place])
            lined_up[place].push_back(labels_of(arguments[operand]).axes[axis]);
        ++axis;
    }
    Labels labels;
    for (const auto& parts : lined_up) labels.axes.push_back(common_label(parts));
    return labels;
}

struct LabelRow {
    LabelRule rule;
    /// Separated by spaces.
    std::string_view operations;
};

constexpr auto label_table = std::to_array<LabelRow>({
    {elementwise, "isclose"},
    {same_values, "astype array copy ascontiguousarray as_dense as_sparse detach persist"},
    {like, "zeros_like ones_like full_like Sparse.zeros_like"},
    {in_place,
     "softmax log_softmax cumsum cumprod nancumsum nancumprod accumulate _ufunc_accumulate unwrap "
     "rolling gaussian_filter convolve_nd gradient interp isin digitize tril triu "
     "fill copyto putmask place put put_along_axis fill_diagonal"},
    {reduced,
     "median nanmedian quantile nanquantile percentile nanpercentile average trapezoid vector_norm "
     "_ufunc_reduce"},
    {reordered,
     "sort partition argpartition topk roll repeat delete insert take_along_axis shuffle "
     "np.random.permutation np.random.permuted"},
    {sorting_positions, "argsort"},
    {redefined, "fft ifft rfft irfft hfft ihfft fftshift ifftshift scatter_reduce _ufunc_reduceat"},
    {transformed_over_axes, "fftn ifftn rfftn irfftn fft2 ifft2 rfft2 irfft2"},
    {grouped, "groupby"},
    {resized, "pad cumulative_sum cumulative_prod sliding_window_view"},
    {differenced, "diff"},
    {taken, "take"},
    {compressed, "compress"},
    {concatenated, "concatenate Dense.concatenate"},
    {stacked, "stack"},
    {multiplied, "matmul dot"},
    {outer_product, "outer"},
    {contracted, "einsum"},
});

LabelRule rule_for(const LabelledCall& call) {
    static const auto rules = [] {
        std::map<std::string_view, LabelRule> by_name;
        for (auto [rule, names] : label_table) {
            while (!names.empty()) {
                const std::string_view name = names.substr(0, names.find(' '));
                by_name.emplace(name, rule);
                names.remove_prefix(std::min(name.size() + 1, names.size()));
            }
        }
        return by_name;
    }();
    if (const auto found = rules.find(call.operation()); found != rules.end()) return found->second;
    if (call.family() == "Elementwise" || call.family() == "Dates") return elementwise;
    return call.family() == "Reductions" ? reduced : nullptr;
}

/// The graph itself says where each axis of a transpose, a flip or a piece comes from.
std::optional<Labels> labels_as_view(const LabelledCall& call, const Expr& result) {
    constexpr int most_views = 8;
    const std::vector<Value> arguments = call.all();
    IndexMap map = IndexMap::identity(result.shape());
    const Expr* source = &result;
    for (int views = 0; views <= most_views; ++views) {
        for (const Value& argument : arguments) {
            if (argument.get<Expr>() != nullptr && argument.get<Expr>()->is(*source))
                return view_labels(argument, map);
        }
        const auto* node = node_as<ViewNode>(*source);
        if (node == nullptr) break;
        map = node->map().then(map);
        source = node->inputs().data();
    }
    return std::nullopt;
}

}  // namespace

Value with_surviving_labels(const LabelledCall& call, const Expr& result, std::size_t index) {
    const LabelRule rule = rule_for(call);
    std::optional<Labels> labels;
    try {
        labels =
            rule != nullptr ? rule({call, result.shape(), index}) : labels_as_view(call, result);
    } catch (const Error& error) {
        // An operation may never look at an argument that a rule cannot make sense of.
        if (error.code() != ErrorCode::type_error && error.code() != ErrorCode::index_error) throw;
    }
    if (!labels || labels->axes.size() != result.rank()) return result;
    if (!call.new_axis().empty()) labels->axes[0].name = call.new_axis();
    return labelled(result, std::move(*labels));
}

}  // namespace eindb::language
