#include "core/inspect/summary.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/error.h"
#include "core/inspect/array_text.h"
#include "core/inspect/element_text.h"
#include "core/inspect/statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce.h"
#include "core/ops/times.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

constexpr Index most_values_shown = 10;
constexpr Index most_lines_per_level = 9;
constexpr Index most_summary_lines = 10'000;

std::string brief_float(double value) {
    if (std::isnan(value)) return "nan";
    const double size = std::abs(value);
    return size != 0 && (size < 1e-4 || size > 1e3) ? fmt::format("{:.3e}", value)
                                                    : fmt::format("{:.3f}", value);
}

std::string brief_number(const Scalar& value) {
    if (!is_inexact(value.dtype())) return listed_text(value);
    if (!is_complex(value.dtype())) return brief_float(value.real());
    const std::string imaginary = brief_float(value.imag());
    return brief_float(value.real()) + (imaginary.starts_with('-') ? "" : "+") + imaginary + 'j';
}

std::string brief_values(const Array& values, Coordinate& at) {
    if (at.size() == values.rank()) return brief_number(values.at(at));
    std::string text = "[";
    const Index extent = values.shape()[at.size()];
    for (at.push_back(0); at.back() < extent; ++at.back())
        text += (at.back() > 0 ? ", " : "") + brief_values(values, at);
    at.pop_back();
    return text + ']';
}

/// A Python integer while one holds it.
Scalar count_value(long double count) {
    return count < 0x1p63L ? Scalar::integer(static_cast<Index>(count))
                           : Scalar::floating(static_cast<double>(count));
}

/// What a summary tells of times or strings. Strings have only a count.
struct Census {
    Index count = 0;
    Index nat = 0;
    std::optional<Scalar> min;
    std::optional<Scalar> max;

    explicit Census(const Expr& x) : count(element_count(x.shape())) {
        if (!is_time(x.dtype()) || count == 0) return;
        const Axes axes = all_axes(x.rank());
        const std::vector<Expr> found{sum(op::isnan(x), axes),
                                      reduce_times(reduction::min, x, axes, false, true),
                                      reduce_times(reduction::max, x, axes, false, true)};
        hold(found);
        nat = evaluate(found[0]).item().to_int64();
        count -= nat;
        if (count == 0) return;
        min = evaluate(found[1]).item();
        max = evaluate(found[2]).item();
    }
};

/// An end of the range of some times, as JSON has it.
Value time_value(const std::optional<Scalar>& time) {
    if (!time) return {};
    if (is_datetime(time->dtype())) return to_string(*time);
    return Scalar::integer(time->to_int64());
}

/// The words of one line.
class SummaryLine {
public:
    SummaryLine(const Expr& x, bool color) : color_(color) {
        const auto size = cell_count<long double>(x.shape());
        // A small tensor is computed once, for both its statistics and its values.
        const bool shows_values = size > 0 && size <= most_values_shown;
        if (shows_values) hold({x});
        const Statistics found = is_numeric(x.dtype()) ? statistics_of(x) : Statistics();

        text_ = x.rank() == 0 ? "Tensor" : "Tensor" + to_string(x.shape());
        if (x.dtype() != DType::float32) add(to_string(x.dtype()));
        if (x.is_sparse()) add(fmt::format("sparse nnz={}", found.listed));
        if (x.rank() > 0 && size != std::ranges::max(x.shape()))
            add("n=" + to_string(count_value(size)));
        const bool is_all_zeros = found.non_finite() == 0 && found.count > 1 &&
                                  !found.min->to_bool() && !found.max->to_bool();
        if (size == 0 || is_all_zeros) {
            add(size == 0 ? "empty" : "all_zeros", grey);
        } else if (is_numeric(x.dtype())) {
            add_statistics(found, is_inexact(x.dtype()));
        } else {
            add_census(Census(x));
        }
        if (Coordinate start; shows_values)
            add(brief_values(read_all(*dense_view(plan(x))), start));
    }

    const std::string& text() const { return text_; }

private:
    static constexpr int red = 31;
    static constexpr int grey = 90;

    void add(std::string_view word, int ansi_code = 0) {
        text_ += color_ && ansi_code != 0 ? fmt::format(" \x1B[{}m{}\x1B[0m", ansi_code, word)
                                          : fmt::format(" {}", word);
    }

    void add_statistics(const Statistics& found, bool is_floating) {
        if (found.count >= 3)
            add(fmt::format("x∈[{}, {}]", brief_number(*found.min), brief_number(*found.max)));
        if (found.count >= 2) {
            const int ddof = is_floating && found.non_finite() == 0 ? 1 : 0;
            add(fmt::format("μ={} σ={}", brief_float(static_cast<double>(found.mean())),
                            brief_float(found.standard_deviation(ddof))));
        }
        if (found.positive_infinities > 0) add("+Inf!", red);
        if (found.negative_infinities > 0) add("-Inf!", red);
        if (found.nan > 0) add("NaN!", red);
    }

    void add_census(const Census& found) {
        if (found.min && found.count >= 3)
            add(fmt::format("x∈[{}, {}]", to_string(*found.min), to_string(*found.max)));
        if (found.nat > 0) add("NaT!", red);
    }

    bool color_;
    std::string text_;
};

void add_sub_tensors(const Expr& x, Index levels, const std::string& indent, bool color,
                     std::string& text) {
    if (levels == 0) return;
    for (Index i = 0; i < std::min(x.shape()[0], most_lines_per_level); ++i) {
        const Expr part = subscript(x, {i});
        text += indent + SummaryLine(part, color).text();
        add_sub_tensors(part, levels - 1, indent + "  ", color, text);
    }
    if (x.shape()[0] > most_lines_per_level) text += indent + "...";
}

/// How many levels `depth` reaches. The elements of a vector get no lines.
Index summary_levels(const Shape& shape, Index depth) {
    if (depth < 0) fail(ErrorCode::bad_request, "depth must not be negative, but is {}", depth);
    const Index levels = std::min(depth, std::max<Index>(std::ssize(shape) - 1, 0));
    Index lines = 1;
    for (Index level = 0; level < levels; ++level) {
        lines *= std::min(shape[level], most_lines_per_level);
        if (lines > most_summary_lines) {
            fail(ErrorCode::too_large,
                 "depth={} would give more than {} lines; the most for this shape is {}", depth,
                 most_summary_lines, level);
        }
    }
    return levels;
}

}  // namespace

std::string summary_text(const Expr& x, const SummaryOptions& options) {
    const Index levels = summary_levels(x.shape(), options.depth);
    std::string text = SummaryLine(x, options.color).text();
    if (options.verbose) text += '\n' + array_text(x);
    add_sub_tensors(x, levels, "\n  ", options.color, text);
    return text;
}

Value summary_value(const Expr& x) {
    if (!is_numeric(x.dtype())) {
        const Census found(x);
        return Value::dict({{"shape", Value::of_shape(x.shape())},
                            {"dtype", std::string(to_string(x.dtype()))},
                            {"count", Scalar::integer(found.count)},
                            {"min", time_value(found.min)},
                            {"max", time_value(found.max)},
                            {"mean", Value()},
                            {"std", Value()},
                            {"nan", Scalar::integer(found.nat)},
                            {"posinf", Scalar::integer(0)},
                            {"neginf", Scalar::integer(0)},
                            {"zeros", Value()}});
    }
    const Statistics found = statistics_of(x);
    const auto if_any = [&](const Scalar& value) {
        return found.count > 0 ? Value(value) : Value();
    };
    return Value::dict({{"shape", Value::of_shape(x.shape())},
                        {"dtype", std::string(to_string(x.dtype()))},
                        {"count", count_value(found.count)},
                        {"min", found.min ? Value(python_number(*found.min)) : Value()},
                        {"max", found.max ? Value(python_number(*found.max)) : Value()},
                        {"mean", if_any(Scalar::floating(static_cast<double>(found.mean())))},
                        {"std", if_any(Scalar::floating(found.standard_deviation(0)))},
                        {"nan", Scalar::integer(found.nan)},
                        {"posinf", Scalar::integer(found.positive_infinities)},
                        {"neginf", Scalar::integer(found.negative_infinities)},
                        {"zeros", count_value(found.zeros)}});
}

}  // namespace eindb
