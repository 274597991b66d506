// One format's reader. The input's first byte picks options, and the rest is the file.

#include "protocol/formats/format.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "core/exec/scratch.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {
namespace {

/// Gives a few bytes at a time, each in memory of their own, so that a stale view is caught.
class Trickle final : public ByteSource {
public:
    explicit Trickle(std::string_view bytes) : bytes_(bytes) {}

    std::string_view next() override {
        const std::string_view piece = bytes_.substr(0, 7);
        bytes_.remove_prefix(piece.size());
        piece_ = std::vector<char>(piece.begin(), piece.end());
        return {piece_.data(), piece_.size()};
    }

private:
    std::string_view bytes_;
    std::vector<char> piece_;
};

DecodeOptions options_from(unsigned bits) {
    DecodeOptions options;
    if (const unsigned dtype = bits & 15U; dtype > 0) options.dtype = all_dtypes[dtype - 1];
    if ((bits & 16U) != 0) options.shape = Shape{2, 3};
    options.keep_zeros = (bits & 32U) != 0;
    if ((bits & 64U) != 0) options.table.columns = "1,0";
    return options;
}

std::string as_json(const Value& value) {
    return read_to_end(*encode(value, parse_format("json"), {.nonfinite = NonFinite::string}));
}

}  // namespace

void fuzz(std::string_view input) {
    if (input.empty()) return;
    const auto bits = static_cast<unsigned char>(input[0]);
    const Format* format = (bits & 128U) != 0 ? nullptr : &parse_format(FUZZED_FORMAT);
    const DecodeOptions options = options_from(bits);
    input.remove_prefix(1);

    MemorySource whole(input);
    const Upload upload = decode(whole, format, options, scratch());
    if (upload.entries) return;
    const std::string text = as_json(upload.values);

    // What was read once is read alike in small pieces, and from its own JSON.
    try {
        Trickle pieces(input);
        MemorySource again(text);
        if (as_json(decode(pieces, format, options, scratch()).values) != text) std::abort();
        if (upload.values.rank() == 0) return;
        if (as_json(decode(again, nullptr, {}, scratch()).values) != text) std::abort();
    } catch (const Error& error) {
        ensure(error.code() == ErrorCode::timeout, error.what());
    }
}

}  // namespace eindb
