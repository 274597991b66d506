#include "protocol/formats/json/data.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/base/time.h"
#include "core/ops/times/counts.h"
#include "protocol/formats/text/encoder.h"

namespace eindb {
namespace {

/// The name of the first component of `value` that is not finite.
std::string_view non_finite_name(const Scalar& value) {
    const double part = std::isfinite(value.real()) ? value.imag() : value.real();
    return std::isnan(part) ? "NaN" : part > 0 ? "Infinity" : "-Infinity";
}

/// Prints one element. Returns null for one that `mode` gives no way to spell.
class JsonElement {
public:
    JsonElement(DType dtype, NonFinite mode)
        : dtype_(dtype), mode_(mode), print_(is_numeric(dtype) ? number_printer(dtype) : nullptr) {}

    std::size_t length() const {
        // A control character takes six bytes.
        if (is_string(dtype_)) return 6 * item_size(dtype_) + 2;
        if (is_time(dtype_)) return max_time_length + 2;
        return is_complex(dtype_) ? 2 * max_number_length + 3 : max_number_length;
    }

    char* operator()(char* out, const std::byte* element) const {
        if (print_ == nullptr) [[unlikely]]
            return is_string(dtype_) ? string(out, element) : time(out, element);
        if (dtype_ == DType::boolean) return put(out, *element != std::byte{0} ? "true" : "false");
        if (!is_complex(dtype_)) return component(out, element);
        out = component(put(out, "["), element);
        if (out != nullptr) out = component(put(out, ","), element + item_size(dtype_) / 2);
        return out != nullptr ? put(out, "]") : nullptr;
    }

private:
    char* string(char* out, const std::byte* element) const {
        const std::string_view text = string_at(element, dtype_);
        const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
        if (std::ranges::any_of(text, needs_escape)) return put(out, json_string(text));
        return put(put(put(out, "\""), text), "\"");
    }

    char* time(char* out, const std::byte* element) const {
        if (count_at(element) == not_a_time) return put(out, "null");
        const std::string_view quote = is_datetime(dtype_) ? "\"" : "";
        return put(put_time(put(out, quote), element, dtype_), quote);
    }

    char* component(char* out, const std::byte* part) const {
        if (char* end = print_(out, part)) return end;
        if (mode_ == NonFinite::null) return put(out, "null");
        if (mode_ != NonFinite::string) return nullptr;
        const std::string_view name = non_finite_name(Scalar::load(real_dtype(dtype_), part));
        return put(put(put(out, "\""), name), "\"");
    }

    DType dtype_;
    NonFinite mode_;
    NumberPrinter print_;
};

/// Prints elements as the arrays of `shape`, less the outermost bracket and the last closing ones.
template <class Element>
Index print_nested(char*& out, const Items& items, const Shape& shape, const Element& element) {
    Coordinate place = unravel(items.first, shape);
    const Index count = items.count();
    const std::byte* value = items.value(0);
    const std::size_t width = item_size(items.entries.values.dtype());
    const std::size_t last = shape.size() - 1;
    for (Index i = 0; i < count; ++i, value += width) {
        char* next = out;
        if (place[last] != 0) [[likely]] {
            *next++ = ',';
        } else {
            std::size_t opened = 0;
            while (opened < last && place[last - opened] == 0) ++opened;
            if (items.first + i > 0) next = put(std::fill_n(next, opened, ']'), ",");
            next = std::fill_n(next, opened, '[');
        }
        next = element(next, value);
        if (next == nullptr) return i;
        out = next;
        if (++place[last] == shape[last]) {
            --place[last];
            advance(place, shape);
        }
    }
    return count;
}

Index print_entries(char*& out, const Items& items, std::size_t rank, const JsonElement& element) {
    for (Index i = 0; i < items.count(); ++i) {
        char* next = put(out, items.first + i > 0 ? ",[[" : "[[");
        for (std::size_t axis = 0; axis < rank; ++axis) {
            if (axis > 0) *next++ = ',';
            next = put_index(next, items.entries.axis(axis)[i]);
        }
        next = element(put(next, "],"), items.value(i));
        if (next == nullptr) return i;
        out = put(next, "]");
    }
    return items.count();
}

TextEncoder entry_encoder(const TensorPtr& tensor, const JsonElement& element) {
    const std::size_t rank = tensor->rank();
    return {
        tensor, element.length() + (rank + 1) * max_number_length,
        [=](char*& out, const Items& items) { return print_entries(out, items, rank, element); }};
}

TextEncoder element_encoder(const TensorPtr& tensor, const Shape& nesting,
                            const JsonElement& element) {
    return {tensor, element.length() + 2 * nesting.size(), [=](char*& out, const Items& items) {
                return print_nested(out, items, nesting, element);
            }};
}

/// The `[]` that stand for the elements of a nested tensor that has none.
TextEncoder empty_array_encoder(const Shape& nesting) {
    return {array_tensor(Array::filled(Scalar::boolean(false), nesting)), 2 + 2 * nesting.size(),
            [=](char*& out, const Items& items) {
                return print_nested(out, items, nesting,
                                    [](char* at, const std::byte*) { return put(at, "[]"); });
            }};
}

class JsonArray final : public JsonData {
public:
    JsonArray(TextEncoder encoder, TensorType type, std::size_t depth, NonFinite mode)
        : encoder_(std::move(encoder)), type_(std::move(type)), depth_(depth), mode_(mode) {}

    Chunks next() override {
        if (closed_) return {};
        Chunks chunks = encoder_.next();
        if (encoder_.refused() && !halt_) stop_at(*encoder_.refused());
        if (chunks.empty()) {
            closed_ = true;
            return {Chunk::of(opened_ ? std::string(depth_, ']') : "[]")};
        }
        if (!std::exchange(opened_, true)) chunks.insert(chunks.begin(), Chunk{"[", nullptr});
        return chunks;
    }

    const std::optional<Halt>& halt() const override { return halt_; }

private:
    void stop_at(const Items& item) {
        Halt halt{non_finite_name(item.entries.values.item()), item.first, {}};
        if (type_.layout == Layout::dense) {
            halt.coordinate = unravel(item.first, type_.shape);
        } else {
            for (std::size_t axis = 0; axis < type_.shape.size(); ++axis) {
                halt.coordinate.push_back(*item.entries.axis(axis));
            }
        }
        if (mode_ == NonFinite::error) {
            fail(ErrorCode::non_finite, "the result has {} at {}", halt.value,
                 to_string(halt.coordinate));
        }
        halt_ = std::move(halt);
    }

    TextEncoder encoder_;
    TensorType type_;
    std::size_t depth_;
    NonFinite mode_;
    bool opened_ = false;
    bool closed_ = false;
    std::optional<Halt> halt_;
};

}  // namespace

std::unique_ptr<JsonData> json_data(const TensorPtr& tensor, const EncodeOptions& options) {
    const JsonElement element(tensor->dtype(), options.nonfinite);
    const auto array = [&](TextEncoder encoder, std::size_t depth) {
        return std::make_unique<JsonArray>(std::move(encoder), tensor->type(), depth,
                                           options.nonfinite);
    };
    if (tensor->is_sparse()) return array(entry_encoder(tensor, element), 1);

    const Shape& shape = tensor->shape();
    const Shape outer(shape.begin(), std::find(shape.begin(), shape.end(), 0));
    if (!options.nested || outer.empty()) {
        return array(element_encoder(tensor, {element_count(shape)}, element), 1);
    }
    return array(
        outer == shape ? element_encoder(tensor, shape, element) : empty_array_encoder(outer),
        outer.size());
}

std::optional<std::string> json_scalar(const Scalar& value, NonFinite mode) {
    const JsonElement element(value.dtype(), mode);
    std::string text(element.length(), '\0');
    if (const char* end = element(text.data(), value.bytes())) return text.erase(end - text.data());
    if (mode == NonFinite::error) {
        fail(ErrorCode::non_finite, "the result is {}", non_finite_name(value));
    }
    return std::nullopt;
}

std::string json_string(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace eindb
