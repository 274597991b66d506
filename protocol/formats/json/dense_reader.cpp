#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/exec/scratch.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/arrays.h"
#include "protocol/formats/json/syntax.h"

namespace eindb::json {
namespace {

/// The numbers and brackets of some text that starts where a value should. A piece cannot know how
/// deep it lies, so it may run past the last bracket; a fault counts only if it comes before that.
struct DensePiece {
    struct Bracket {
        std::uint32_t offset;
        std::uint32_t values_before;
    };

    std::string_view text;
    ValueBuffer values;
    std::vector<Bracket> brackets{};
    std::optional<Misread> fault{};

    void parse() {
        const char* end = end_of(text);
        for (const char* at = skip_space(text.data(), end); at != end;) {
            const char* inside = note_brackets('[', at);
            const bool is_empty_array = inside != at && inside != end && *inside == ']';
            at = is_empty_array ? inside : skip_space(parse_number(inside, end, values), end);
            at = note_brackets(']', at);
            if (at == end || *at != ',') unexpected(at, end, "',' or ']'");
            at = skip_space(at + 1, end);
        }
    }

    /// Notes a run of one bracket, as far as it takes to show that there are too many.
    const char* note_brackets(char bracket, const char* at) {
        const char* end = end_of(text);
        for (std::size_t run = 0; at != end && *at == bracket && run < 2 * max_rank; ++run) {
            brackets.push_back({static_cast<std::uint32_t>(at - text.data()),
                                static_cast<std::uint32_t>(values.count())});
            at = skip_space(at + 1, end);
        }
        return at;
    }
};

/// Follows the brackets to find the shape, and refuses ragged arrays.
class Nesting {
public:
    /// If the last bracket is in `piece`, drops the values after it and returns the place after it.
    const char* follow(DensePiece& piece) {
        std::size_t counted = 0;
        const char* previous = piece.text.data();
        for (const auto& [offset, values_before] : piece.brackets) {
            const char* at = piece.text.data() + offset;
            add_numbers(values_before - std::exchange(counted, values_before), previous);
            *at == '[' ? open(at) : close(at);
            previous = at + 1;
            if (!counts_.empty()) continue;
            while (piece.values.count() > counted) piece.values.undo();
            return previous;
        }
        add_numbers(piece.values.count() - counted, previous);
        if (piece.fault) throw Misread(*piece.fault);
        return nullptr;
    }

    bool is_open() const { return !counts_.empty(); }
    const Shape& shape() const { return shape_; }

private:
    static constexpr Index unknown = -1;

    void add_numbers(std::size_t count, const char* at) {
        if (count == 0) return;
        if (counts_.size() != shape_.size()) ragged(at, "has a number where an array should be");
        counts_.back() += static_cast<Index>(count);
        has_rank_ = true;
    }

    void open(const char* at) {
        if (counts_.size() == shape_.size()) {
            if (has_rank_) ragged(at, "has an array where a number should be");
            // The pairs of a complex tensor are one level more.
            if (shape_.size() > max_rank) {
                misread(at, ErrorCode::bad_request, "a tensor has at most {} axes", max_rank);
            }
            shape_.push_back(unknown);
        }
        if (!counts_.empty()) ++counts_.back();
        counts_.push_back(0);
    }

    void close(const char* at) {
        Index& extent = shape_[counts_.size() - 1];
        if (extent != unknown && extent != counts_.back()) {
            ragged(at, fmt::format("has length {}, but those before it have length {}",
                                   counts_.back(), extent));
        }
        extent = counts_.back();
        counts_.pop_back();
        has_rank_ = true;
    }

    [[noreturn]] void ragged(const char* at, std::string_view how) const {
        Coordinate place(counts_.begin(), counts_.end() - 1);
        for (Index& index : place) --index;
        misread(at, ErrorCode::shape_mismatch, "the data is ragged: the {} {}",
                place.empty() ? "outer array" : "array at " + to_string(place), how);
    }

    Shape shape_;
    Shape counts_;  ///< The items so far in each open array.
    bool has_rank_ = false;
};

/// Gathers flat values whose dtype is known only when the last has come.
class InferringSink {
public:
    void write(ValueBuffer& values) {
        kinds_ |= values.kinds();
        if (kinds_.need_floats()) {
            values.widen();
            floats_.write(values.elements());
        } else {
            integer_kinds_ = kinds_;
            integers_.write(values.elements());
        }
    }

    Expr finish() {
        Expr integers = cast(integers_.finish(), integer_kinds_.dtype());
        if (!kinds_.need_floats()) return integers;
        const Expr floats = floats_.finish();
        return integers.shape()[0] == 0 ? floats : concatenate({integers, floats}, 0);
    }

private:
    ValueKinds kinds_;
    ValueKinds integer_kinds_;
    DenseSink integers_{DType::int64, {0}, scratch()};
    DenseSink floats_{DType::float64, {0}, scratch()};
};

/// A vector of complex numbers over one of their components in turn.
class PairedComponents final : public DenseTensor {
public:
    PairedComponents(DType dtype, DensePtr components)
        : DenseTensor(dtype, {components->shape()[0] / 2}), components_(std::move(components)) {}

    Array read(const Region& region) const override {
        const auto [start, count, step] = region[0];
        Array out = Array::allocate(dtype(), {count});
        for (const Index part : {0, 1}) {
            const std::byte* first = out.data() + part * item_size(components_->dtype());
            components_->read_into(
                {{2 * start + part, count, 2 * step}},
                {components_->dtype(), {count}, out.strides(), first, out.owner()});
        }
        return out;
    }

private:
    DensePtr components_;
};

/// Hands every number to `write`, and returns the shape in which they were nested.
Shape read_numbers(TextScanner& text, std::optional<DType> dtype,
                   const std::function<void(ValueBuffer&)>& write) {
    const RecordCut after_comma = [](std::string_view some) { return some.rfind(',') + 1; };
    if (text.peek(1) != "[") {
        const std::string_view rest = text.peek_records(256, after_comma);
        ValueBuffer value(dtype, 1);
        text.skip_to(parse_number(rest.data(), end_of(rest), value));
        write(value);
        return {};
    }
    Nesting nesting;
    const auto parse = [&](std::string_view some) {
        DensePiece piece{some, ValueBuffer(dtype, some.size() / 8)};
        try {
            piece.parse();
        } catch (const Misread& fault) {
            piece.fault = fault;
        }
        return piece;
    };
    text.parse_pieces(after_comma, parse, [&](DensePiece& piece) {
        const char* stop = nesting.follow(piece);
        write(piece.values);
        return stop;
    });
    if (nesting.is_open()) unexpected(nullptr, nullptr, "a number");
    return nesting.shape();
}

/// Whether data that is nested as `found` can fill `shape`.
bool fills(const Shape& found, const Shape& shape) {
    if (found.size() <= 1) return element_count(found) == try_element_count(shape);
    // Nesting shows nothing past an extent of 0.
    const auto zero = std::ranges::find(shape, 0);
    return found == Shape(shape.begin(), zero == shape.end() ? zero : zero + 1);
}

void check_fills(const Shape& found, const std::optional<Shape>& shape) {
    if (!shape || fills(found, *shape)) return;
    fail(ErrorCode::shape_mismatch, "the data has {}, but the shape {} needs {} values",
         found.size() > 1 ? "shape " + to_string(found)
                          : fmt::format("{} values", element_count(found)),
         to_string(*shape), element_count(*shape));
}

/// Complex values are `[re, im]` pairs, or else all real.
Expr read_complex(TextScanner& text, DType dtype, const std::optional<Shape>& shape) {
    DenseSink sink(real_dtype(dtype), {0}, scratch());
    Shape found = read_numbers(text, real_dtype(dtype),
                               [&](ValueBuffer& values) { sink.write(values.elements()); });
    Expr flat = sink.finish();
    if (!found.empty() && found.back() == 2 && !(shape && fills(found, *shape))) {
        found.pop_back();
        flat = leaf(std::make_shared<PairedComponents>(dtype, dense_view(plan(flat))));
    }
    check_fills(found, shape);
    return reshape(cast(flat, dtype), shape.value_or(found));
}

}  // namespace

Expr read_dense(TextScanner& text, std::optional<DType> dtype, const std::optional<Shape>& shape,
                const DecodeOptions& options, Stager& stager) {
    if (dtype && is_complex(*dtype)) return read_complex(text, *dtype, shape);

    InferringSink inferred;
    std::optional<DenseSink> typed;
    const bool is_final = dtype && shape && byte_count(*dtype, *shape) > 0;
    if (is_final) {
        typed.emplace(*dtype, *shape, stager_for({*dtype, *shape}, options, stager));
    } else if (dtype) {
        typed.emplace(*dtype, Shape{0}, scratch());
    }
    Index count = 0;
    const Shape found = read_numbers(text, dtype, [&](ValueBuffer& values) {
        count += static_cast<Index>(values.count());
        // Surplus values are only counted, for the message.
        if (is_final && count > element_count(*shape)) return;
        typed ? typed->write(values.elements()) : inferred.write(values);
    });
    validate_shape(found);
    check_fills(found, shape);
    const Expr values = typed ? typed->finish() : inferred.finish();
    return is_final ? values : reshape(values, shape.value_or(found));
}

}  // namespace eindb::json
