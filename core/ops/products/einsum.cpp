#include <algorithm>
#include <array>
#include <string>

#include "core/base/error.h"
#include "core/ops/products.h"
#include "core/ops/products/labelled.h"

namespace eindb {
namespace {

/// A letter's label is its place here. The axes of an ellipsis follow, the last axis first.
constexpr std::string_view label_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

std::string label_name(std::size_t label) {
    return label < label_letters.size() ? fmt::format("label '{}'", label_letters[label])
                                        : "an axis under \"...\"";
}

/// The subscripts of one operand, or of the output.
class Subscripts {
public:
    explicit Subscripts(std::string_view text) : text_(text) {
        while (!text.empty()) {
            if (text.starts_with("...") && !ellipsis_at_) {
                ellipsis_at_ = letters_.size();
                text.remove_prefix(3);
                continue;
            }
            const std::size_t label = label_letters.find(text[0]);
            if (label == std::string_view::npos && text[0] != ' ') {
                fail(ErrorCode::bad_request,
                     "the subscripts \"{}\" may hold only letters and one \"...\"", text_);
            }
            if (text[0] != ' ') letters_.push_back(label);
            text.remove_prefix(1);
        }
    }

    bool has_ellipsis() const { return ellipsis_at_.has_value(); }

    /// How many axes of `x` the ellipsis stands for.
    std::size_t spare_axes(const Expr& x) const {
        if (has_ellipsis() ? letters_.size() > x.rank() : letters_.size() != x.rank()) {
            fail(ErrorCode::shape_mismatch,
                 "the subscripts \"{}\" name {} axes, but their operand {} has {}", text_,
                 letters_.size(), to_string(x.type()), x.rank());
        }
        return x.rank() - letters_.size();
    }

    TermLabels labels(std::size_t spare_axes) const {
        TermLabels labels = letters_;
        for (std::size_t i = 0; i < spare_axes; ++i) {
            labels.insert(labels.begin() + static_cast<Index>(*ellipsis_at_),
                          label_letters.size() + i);
        }
        return labels;
    }

private:
    std::string_view text_;
    TermLabels letters_;
    std::optional<std::size_t> ellipsis_at_;
};

using LabelCounts = std::array<std::size_t, max_labels>;

/// Checks that the extents of each label agree, and counts its uses.
LabelCounts count_labels(const std::vector<LabelledTerm>& terms) {
    struct Use {
        Index extent = 1;
        const LabelledTerm* term = nullptr;
    };
    std::array<Use, max_labels> known{};
    LabelCounts counts{};
    for (const LabelledTerm& term : terms) {
        for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
            const std::size_t label = term.labels[axis];
            const Shape& shape = term.values.shape();
            // Extent 1 broadcasts between operands, but not along a diagonal within one.
            const Use own{shape[std::ranges::find(term.labels, label) - term.labels.begin()],
                          &term};
            const Use other =
                own.extent == shape[axis] && own.extent != 1 && known[label].extent != 1
                    ? known[label]
                    : own;
            if (other.extent != shape[axis]) {
                fail(ErrorCode::shape_mismatch, "{} has extent {} in {}, but {} in {}",
                     label_name(label), other.extent, to_string(other.term->values.type()),
                     shape[axis], to_string(term.values.type()));
            }
            if (own.extent != 1) known[label] = own;
            ++counts[label];
        }
    }
    return counts;
}

TermLabels implicit_output(const LabelCounts& counts, std::size_t spare_axes) {
    TermLabels output = Subscripts("...").labels(spare_axes);
    for (std::size_t label = 0; label < label_letters.size(); ++label) {
        if (counts[label] == 1) output.push_back(label);
    }
    return output;
}

TermLabels explicit_output(const Subscripts& subscripts, const LabelCounts& counts,
                           std::size_t spare_axes) {
    if (spare_axes > 0 && !subscripts.has_ellipsis()) {
        fail(ErrorCode::shape_mismatch,
             "the operands have {} axes under \"...\", so the output needs \"...\" too",
             spare_axes);
    }
    TermLabels output = subscripts.labels(spare_axes);
    for (const std::size_t label : output) {
        if (counts[label] == 0)
            fail(ErrorCode::bad_request, "the output's {} is in no operand", label_name(label));
        if (std::ranges::count(output, label) > 1)
            fail(ErrorCode::bad_request, "the output repeats {}", label_name(label));
    }
    return output;
}

}  // namespace

Expr einsum(std::string_view notation, const std::vector<Expr>& operands) {
    const std::size_t arrow = notation.find("->");
    std::string_view inputs = notation.substr(0, arrow);
    const std::size_t named = std::ranges::count(inputs, ',') + 1;
    if (named != operands.size()) {
        fail(ErrorCode::bad_request, "\"{}\" has subscripts for {} operands, but got {}", notation,
             named, operands.size());
    }

    std::vector<LabelledTerm> terms;
    std::size_t most_spare = 0;
    for (const Expr& operand : operands) {
        const std::size_t comma = inputs.find(',');
        const Subscripts subscripts(inputs.substr(0, comma));
        inputs = inputs.substr(comma + 1);
        const std::size_t spare = subscripts.spare_axes(operand);
        most_spare = std::max(most_spare, spare);
        terms.push_back({operand, subscripts.labels(spare)});
    }

    const LabelCounts counts = count_labels(terms);
    const TermLabels output =
        arrow == std::string_view::npos
            ? implicit_output(counts, most_spare)
            : explicit_output(Subscripts(notation.substr(arrow + 2)), counts, most_spare);
    return contract_terms(std::move(terms), output);
}

}  // namespace eindb
