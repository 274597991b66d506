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
#include "protocol/formats/json/nesting.h"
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

    /// If the last bracket is in this piece, drops the values after it and gives the place after
    /// it.
    const char* follow(Nesting& nesting) {
        std::size_t counted = 0;
        const char* previous = text.data();
        for (const auto& [offset, values_before] : brackets) {
            const char* at = text.data() + offset;
            nesting.add_values(values_before - std::exchange(counted, values_before), previous);
            *at == '[' ? nesting.open(at) : nesting.close(at);
            previous = at + 1;
            if (nesting.is_open()) continue;
            while (values.count() > counted) values.undo();
            return previous;
        }
        nesting.add_values(values.count() - counted, previous);
        if (fault) throw Misread(*fault);
        return nullptr;
    }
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
    Nesting nesting("number");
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
        const char* stop = piece.follow(nesting);
        write(piece.values);
        return stop;
    });
    if (nesting.is_open()) unexpected(nullptr, nullptr, "a number");
    return nesting.shape();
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
    if (dtype && !is_numeric(*dtype)) return read_texts(text, *dtype, shape, options, stager);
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
