#include "core/inspect/array_text.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/inspect/element_text.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

constexpr Index edge_items = 3;
constexpr Index line_width = 75;
/// The working memory that printing takes for each element.
constexpr Index bytes_per_printed = 256;

/// The elements that are shown, from `axis` on: each axis whole, or both its ends.
void read_edges(const DenseTensor& tensor, const Array& shown, Region from, Region to,
                std::size_t axis) {
    if (axis == tensor.rank()) return read_parallel(tensor, from, shown.slice(to));
    const Index extent = tensor.shape()[axis];
    if (shown.shape()[axis] == extent) return read_edges(tensor, shown, from, to, axis + 1);
    for (const bool is_far : {false, true}) {
        from[axis] = {is_far ? extent - edge_items : 0, edge_items};
        to[axis] = {is_far ? edge_items : 0, edge_items};
        read_edges(tensor, shown, from, to, axis + 1);
    }
}

/// Lays out the texts of the shown elements in brackets.
class ArrayLayout {
public:
    ArrayLayout(const Shape& shape, const Shape& shown, const std::vector<std::string>& words)
        : shape_(shape), shown_(shown), word_(words.begin()) {}

    std::string text() {
        write_axis(0);
        return std::move(text_);
    }

private:
    void write_axis(std::size_t axis) {
        check_job();
        const std::size_t inner_axes = shape_.size() - axis - 1;
        text_ += '[';
        for (Index i = 0; i < shown_[axis]; ++i) {
            if (i == edge_items && shown_[axis] < shape_[axis]) {
                separate(axis, 3);
                text_ += "...";
            }
            if (i > 0) separate(axis, inner_axes == 0 ? word_->size() : 0);
            if (inner_axes == 0) {
                text_ += *word_++;
            } else {
                write_axis(axis + 1);
            }
        }
        text_ += ']';
    }

    /// Makes room for the next item, which on the last axis has this `length`.
    void separate(std::size_t axis, std::size_t length) {
        const std::size_t inner_axes = shape_.size() - axis - 1;
        const auto column = static_cast<Index>(text_.size() - line_start_ + 1 + length);
        if (inner_axes == 0 && column <= line_width - std::ssize(shape_)) {
            text_ += ' ';
            return;
        }
        text_.erase(text_.find_last_not_of(' ') + 1);
        line_start_ = text_.append(std::max<std::size_t>(inner_axes, 1), '\n').size();
        text_.append(axis + 1, ' ');
    }

    const Shape& shape_;
    const Shape& shown_;
    std::vector<std::string>::const_iterator word_;
    std::string text_;
    std::size_t line_start_ = 0;
};

}  // namespace

std::string array_text(const Expr& x, Index threshold) {
    const std::optional<Index> size = try_element_count(x.shape());
    if (size == 0) return "[]";
    Shape shown = x.shape();
    if (!size || *size > threshold) {
        for (Index& extent : shown) extent = std::min(extent, 2 * edge_items);
    }
    const Index each = bytes_per_printed + (is_string(x.dtype()) ? 4 * item_size(x.dtype()) : 0);
    const Reservation room =
        Reservation::require(checked_multiply(element_count(shown), each), "printing the values");

    const Array values = Array::allocate(x.dtype(), shown);
    read_edges(*dense_view(plan(x)), values, whole(shown), whole(shown), 0);
    if (x.rank() == 0) return to_string(values.item());

    std::vector<Scalar> elements;
    elements.reserve(values.size());
    for (Index i = 0; i < values.size(); ++i) {
        elements.push_back(Scalar::load(x.dtype(), values.data() + i * item_size(x.dtype())));
    }
    const std::vector<std::string> words = aligned_texts(elements);
    return ArrayLayout(x.shape(), shown, words).text();
}

}  // namespace eindb
