// The block codec. After four bytes of options, the input is decoded as if it had been stored. It
// is also compressed, which must lose nothing, and then decoded with some damage.

#include "storage/codec/codec.h"

#include <stdexcept>
#include <tuple>
#include <vector>

#include "storage/base/coding.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {
namespace {

using Block = std::vector<std::byte>;

/// A copy has nothing after its end, so the sanitizers see any overrun.
Block block_of(std::string_view text) {
    const std::span bytes = storage::bytes_of(text);
    return {bytes.begin(), bytes.end()};
}

}  // namespace

void fuzz(std::string_view input) {
    storage::Decoder in(input);
    const DType dtype = all_dtypes[in.number<std::uint8_t>() % all_dtypes.size()];
    const auto flags = in.number<std::uint8_t>();
    const std::size_t columns = in.number<std::uint8_t>() + 1;
    const std::size_t length = in.number<std::uint8_t>();

    Block room(length << (flags >> 5U));
    std::ignore = storage::decompress(block_of(in.rest()), room, Block(room.size()));

    const std::size_t rows = in.rest().size() / (columns * item_size(dtype));
    const Block raw = block_of(in.raw(rows * columns * item_size(dtype)));
    const Block base = (flags & 1U) != 0 ? block_of(input.substr(0, raw.size())) : Block();
    const auto effort = (flags & 0x1EU) == 0x1E ? storage::Effort::max : storage::Effort::quick;
    const Shape shape{static_cast<Index>(rows), static_cast<Index>(columns)};
    const std::optional<std::string> compressed =
        storage::compress(raw, dtype, shape, effort, base);
    if (!compressed) return;

    Block stored = block_of(*compressed);
    Block back(raw.size());
    if (!storage::decompress(stored, back, base) || back != raw) {
        throw std::logic_error("a block changed");
    }
    stored[length % stored.size()] ^= static_cast<std::byte>(flags);
    std::ignore = storage::decompress(stored, back, base);
}

}  // namespace eindb
