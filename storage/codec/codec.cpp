#include "storage/codec/codec.h"

#include <bit>
#include <utility>

#include "storage/base/coding.h"
#include "storage/codec/decimals.h"
#include "storage/codec/dictionary.h"
#include "storage/codec/residuals.h"

namespace eindb::storage {
namespace codec {
namespace {

/// The numbers are stored on disk and never change.
enum class Method : std::uint8_t { residuals = 1, difference = 2, dictionary = 3, decimals = 4 };

Words words_of(Bytes raw, DType dtype, const Shape& shape) {
    if (is_string(dtype)) return {.bytes = raw, .text = true};
    const std::size_t parts = is_complex(dtype) ? 2 : 1;
    Words words{raw, item_size(dtype) / parts, is_float(dtype) || is_complex(dtype), {}};
    std::size_t stride = parts;
    for (std::size_t axis = shape.size(); axis-- > 0 && words.strides.size() < max_lags;) {
        if (shape[axis] > 1) words.strides.push_back(stride);
        stride *= shape[axis];
    }
    if (words.strides.empty()) words.strides.push_back(parts);
    return words;
}

/// The most that a compressed block may take.
std::size_t size_limit(std::size_t raw, Effort effort) {
    return effort == Effort::max ? raw - 1 : raw * 77 / 100;
}

/// Tries methods on one block, and keeps the smallest result that is within a limit.
class Contest {
public:
    Contest(const Words& words, Effort effort, std::size_t limit)
        : words_(words), effort_(effort), limit_(limit) {}

    std::optional<std::string> alone() && {
        if (words_.text) {
            try_bytes();
            return std::move(best_);
        }
        const bool thorough = effort_ == Effort::max;
        const std::optional<DecimalFit> fit = fit_decimals(words_);
        if (fit && fit->exact) try_decimals(fit->digits);
        // Exact fractions are far shorter as integers than as any residuals of their floats.
        if (best_ && fit->digits > 0 && !thorough) return std::move(best_);
        if (thorough || (!best_ && suits_dictionary(words_))) try_dictionary();
        if (fit && !fit->exact && (thorough || !best_)) try_decimals(fit->digits);
        try_residuals(Method::residuals, {});
        if (thorough) try_bytes();
        return std::move(best_);
    }

    std::optional<std::string> against(Bytes base) && {
        try_residuals(Method::difference, base);
        return std::move(best_);
    }

private:
    static Encoder begin(Method method, std::size_t width) {
        Encoder out;
        out.number(method).number<std::uint8_t>(width);
        return out;
    }

    void enter(Encoder& out) {
        std::string stored = out.take();
        if (stored.size() > limit_) return;
        limit_ = stored.size() - 1;
        best_ = std::move(stored);
    }

    void try_residuals(Method method, Bytes base) {
        const std::vector<Plan> plans = plan_residuals(words_, base, effort_);
        // The margin keeps data that only just misses the limit from being compressed in vain.
        if (effort_ == Effort::quick && plans.front().bytes > limit_ - limit_ / 40) return;
        Encoder out = begin(method, words_.width);
        write_residuals(out, words_, base, plans, effort_);
        enter(out);
    }

    void try_dictionary() {
        Encoder out = begin(Method::dictionary, words_.width);
        if (write_dictionary(out, words_, effort_)) enter(out);
    }

    void try_decimals(std::uint8_t digits) {
        Encoder out = begin(Method::decimals, words_.width);
        write_decimals(out, words_, digits, effort_);
        enter(out);
    }

    /// zstd on the bytes as they are, which finds sequences of whole words that come again.
    void try_bytes() {
        Encoder out = begin(Method::residuals, 1);
        write_residuals(out, {words_.bytes}, {}, Transform(), effort_);
        enter(out);
    }

    const Words& words_;
    Effort effort_;
    std::size_t limit_;
    std::optional<std::string> best_;
};

std::optional<std::string> write_block(const Words& words, Effort effort, Bytes base) {
    std::size_t limit = size_limit(words.bytes.size(), effort);
    std::optional<std::string> difference;
    if (base.size() == words.bytes.size()) difference = Contest(words, effort, limit).against(base);
    // A difference takes two reads and keeps its base alive, so it must be clearly smaller.
    if (difference) limit = std::min(limit, difference->size() * 6 / 5);
    std::optional<std::string> alone = Contest(words, effort, limit).alone();
    return alone ? std::move(alone) : std::move(difference);
}

void read_block(Decoder in, std::span<std::byte> raw, Bytes base) {
    const auto method = in.number<Method>();
    const std::size_t width = in.number<std::uint8_t>();
    expect(std::has_single_bit(width) && width <= 8 && !raw.empty() && raw.size() % width == 0);
    switch (method) {
        case Method::residuals: read_residuals(in, raw, width, {}); break;
        case Method::difference:
            expect(base.size() == raw.size());
            read_residuals(in, raw, width, base);
            break;
        case Method::dictionary: read_dictionary(in, raw, width); break;
        case Method::decimals: read_decimals(in, raw, width); break;
        default: expect(false);
    }
    expect(in.rest().empty());
}

}  // namespace
}  // namespace codec

std::optional<std::string> compress(std::span<const std::byte> raw, DType dtype, const Shape& shape,
                                    Effort effort, std::span<const std::byte> base) {
    if (raw.empty()) return std::nullopt;
    return codec::write_block(codec::words_of(raw, dtype, shape), effort, base);
}

bool is_difference(std::span<const std::byte> stored) {
    return !stored.empty() && static_cast<codec::Method>(stored[0]) == codec::Method::difference;
}

bool decompress(std::span<const std::byte> stored, std::span<std::byte> raw,
                std::span<const std::byte> base) {
    try {
        codec::read_block(Decoder(text_of(stored)), raw, base);
        return true;
    } catch (const Corruption&) {
        return false;
    }
}

}  // namespace eindb::storage
