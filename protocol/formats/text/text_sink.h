#pragma once

// Strings and times from the text that spells them. What a dtype cannot hold is a `type_error`.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/time.h"
#include "protocol/formats/base/options.h"
#include "protocol/formats/text/text_columns.h"

namespace eindb {

/// The count of `time` in the unit of `dtype`, which must not drop a part of it.
std::int64_t exact_count(const Datetime& time, DType dtype);

/// Reads a whole number, or for NaT "NaT" or nothing.
std::int64_t parse_duration(std::string_view text);

/// Of two units of datetimes, where `generic` yields to any.
TimeUnit finer_unit(TimeUnit a, TimeUnit b);

/// Takes the elements of a tensor of strings or times: the strings themselves, ISO 8601, or counts.
class TextSink {
public:
    /// Strings become as wide as they need, and datetimes without a unit as fine.
    explicit TextSink(DType dtype) : dtype_(dtype), stated_(dtype) {}

    void add(std::string_view text);
    Expr finish(const Shape& shape, const DecodeOptions& options, Stager& stager) const;

private:
    DType dtype_;
    DType stated_;
    TextColumns texts_{1};
};

}  // namespace eindb
