#include "protocol/formats/text/text_sink.h"

#include <cstring>

#include "core/base/parse_number.h"
#include "core/base/strings.h"
#include "core/ops/times/counts.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/text/scanner.h"

namespace eindb {

std::int64_t exact_count(const Datetime& time, DType dtype) {
    return exact_count(time.count, datetime_dtype(time.unit), dtype);
}

std::int64_t parse_duration(std::string_view text) {
    if (text.empty() || text == "NaT") return not_a_time;
    if (const auto count = parse_number<std::int64_t>(text)) return *count;
    fail(ErrorCode::type_error,
         "a duration is a whole number of its unit that fits 64 bits, not {}", excerpt(text));
}

TimeUnit finer_unit(TimeUnit a, TimeUnit b) {
    return unit_of(promote(datetime_dtype(a), datetime_dtype(b)));
}

void TextSink::add(std::string_view text) {
    if (is_string(dtype_)) {
        if (text.size() > item_size(dtype_)) dtype_ = string_dtype(text.size());
    } else if (is_timedelta(dtype_)) {
        parse_duration(text);
    } else if (unit_of(stated_) == TimeUnit::generic) {
        dtype_ = datetime_dtype(finer_unit(unit_of(dtype_), parse_datetime(text).unit));
    } else {
        exact_count(parse_datetime(text), dtype_);
    }
    texts_.add(0, text);
}

Expr TextSink::finish(const Shape& shape, const DecodeOptions& options, Stager& stager) const {
    const auto put = [&](std::byte* element, std::string_view text) {
        if (is_string(dtype_)) return put_string(element, dtype_, text);
        const std::int64_t count =
            is_datetime(dtype_) ? exact_count(parse_datetime(text), dtype_) : parse_duration(text);
        std::memcpy(element, &count, sizeof count);
    };
    return texts_.convert(0, dtype_, shape, stager_for({dtype_, shape}, options, stager), put);
}

}  // namespace eindb
