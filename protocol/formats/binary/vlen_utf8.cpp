#include "protocol/formats/binary/vlen_utf8.h"

#include "core/base/strings.h"
#include "protocol/formats/binary/raw.h"
#include "protocol/formats/text/encoder.h"

namespace eindb {

StreamPtr vlen_utf8_stream(const DensePtr& strings) {
    constexpr std::size_t count_bytes = 4;
    const DType dtype = strings->dtype();
    const auto print = [dtype](char*& out, const Items& items) {
        for (Index i = 0; i < items.count(); ++i) {
            const std::string_view text = string_at(items.value(i), dtype);
            out = put(put(out, to_little_endian(text.size(), count_bytes)), text);
        }
        return items.count();
    };
    return with_prefix(
        to_little_endian(element_count(strings->shape()), count_bytes),
        std::make_unique<TextEncoder>(strings, count_bytes + item_size(dtype), print));
}

}  // namespace eindb
