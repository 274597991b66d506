#include <algorithm>
#include <cstdint>
#include <vector>

#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/arrays.h"
#include "protocol/formats/json/syntax.h"

namespace eindb::json {
namespace {

/// Cuts after the last comma that comes before `[[`, which only an entry starts with.
std::size_t whole_entries(std::string_view text) {
    const char* end = end_of(text);
    const auto opens = [&](const char* at) { return at != end && *at == '['; };
    for (std::size_t comma = text.rfind(','); comma != std::string_view::npos && comma > 0;
         comma = text.rfind(',', comma - 1)) {
        const char* next = skip_space(text.data() + comma + 1, end);
        if (opens(next) && opens(skip_space(next + 1, end))) return comma + 1;
    }
    return 0;
}

/// Some entries, each followed by a comma or by the end of the array. A piece may lie wholly past
/// that end, so its fault is kept until its turn.
class SparsePiece {
public:
    SparsePiece(std::string_view text, std::optional<DType> dtype, const Shape& shape)
        : end_(end_of(text)), shape_(&shape), values_(dtype, text.size() / 16) {
        const bool has_pairs = dtype && is_complex(*dtype);
        try {
            for (const char* at = skip_space(text.data(), end_); at != end_; ++count_) {
                at = parse_coordinate(expect('[', at, end_));
                at = parse_value(expect(',', at, end_), has_pairs);
                at = expect(']', at, end_);
                if (at != end_ && *at == ']') {
                    stop_ = at + 1;
                    break;
                }
                at = expect(',', at, end_);
            }
            entries_ = to_entries(coordinates_, shape.size(), values_.elements());
        } catch (const Misread& fault) {
            fault_ = fault;
        }
    }

    /// Throws the fault, if any. `before` entries came in earlier pieces.
    const Entries& entries(Index before) const {
        if (!fault_) return entries_;
        misread(fault_->at(), fault_->code(), "entry {}: {}", before + count_, fault_->what());
    }
    const ValueKinds& kinds() const { return values_.kinds(); }
    const char* stop() const { return stop_; }

private:
    const char* parse_coordinate(const char* start) {
        const char* at = expect('[', start, end_);
        const std::size_t first = coordinates_.size();
        while (at == end_ || *at != ']') {
            if (coordinates_.size() > first) at = expect(',', at, end_);
            at = skip_space(parse_index(at), end_);
        }
        const std::size_t rank = coordinates_.size() - first;
        bool fits = rank == shape_->size();
        for (std::size_t axis = 0; fits && axis < rank; ++axis) {
            fits = coordinates_[first + axis] >= 0 && coordinates_[first + axis] < (*shape_)[axis];
        }
        if (!fits) {
            misread(start, ErrorCode::index_error, "the coordinate {} {} the shape {}",
                    excerpt({start, at + 1}),
                    rank == shape_->size() ? "lies outside" : "has the wrong rank for",
                    to_string(*shape_));
        }
        return at + 1;
    }

    /// A negative index is noted as one, and refused with its whole coordinate.
    const char* parse_index(const char* at) {
        const bool negative = at != end_ && *at == '-';
        const char* digits = negative ? at + 1 : at;
        std::uint64_t index = 0;
        const char* stop = parse_digits(digits, end_, index);
        if (stop == digits) unexpected(at, end_, "an index");
        if (stop != end_ && *stop == '.')
            stop = std::find_if(stop + 1, end_, [](char c) { return c != '0'; });
        if (stop != end_ && is_digit(*stop)) unexpected(at, end_, "a whole index below 2^63");
        coordinates_.push_back(negative ? -1 : static_cast<Index>(index));
        return stop;
    }

    const char* parse_value(const char* at, bool has_pairs) {
        if (has_pairs && at != end_ && *at == '[') {
            at = parse_number(expect('[', at, end_), end_, values_);
            return expect(']', parse_number(expect(',', at, end_), end_, values_), end_);
        }
        at = parse_number(at, end_, values_);
        if (has_pairs) values_.add(false);
        return at;
    }

    const char* end_;
    const Shape* shape_;
    ValueBuffer values_;
    std::vector<Index> coordinates_;
    Entries entries_;
    Index count_ = 0;
    const char* stop_ = nullptr;
    std::optional<Misread> fault_;
};

void read_entries(TextScanner& text, std::optional<DType> dtype, const Shape& shape,
                  const std::function<void(const Entries&, const ValueKinds&)>& use) {
    const std::string_view head = text.peek_records(256, whole_entries);
    const char* first = expect('[', head.data(), end_of(head));
    if (first != end_of(head) && *first == ']') return text.skip_to(first + 1);
    text.skip_to(first);

    Index count = 0;
    bool closed = false;
    text.parse_pieces(
        whole_entries, [&](std::string_view some) { return SparsePiece(some, dtype, shape); },
        [&](const SparsePiece& piece) {
            const Entries& entries = piece.entries(count);
            use(entries, piece.kinds());
            count += entries.count();
            closed = piece.stop() != nullptr;
            return piece.stop();
        });
    if (!closed) unexpected(nullptr, nullptr, "an entry");
}

}  // namespace

Upload read_sparse(TextScanner& text, DType dtype, const Shape& shape, const DecodeOptions& options,
                   Stager& stager) {
    SparseSink sink(dtype, shape.size(), options);
    read_entries(text, dtype, shape,
                 [&](const Entries& entries, const ValueKinds&) { sink.add(entries); });
    return sink.finish(shape, stager);
}

DType infer_sparse_dtype(TextScanner& text, const Shape& shape) {
    ValueKinds kinds;
    read_entries(text, std::nullopt, shape,
                 [&](const Entries&, const ValueKinds& more) { kinds |= more; });
    return kinds.dtype();
}

}  // namespace eindb::json
