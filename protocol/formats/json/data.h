#pragma once

// A tensor's values as JSON, for any envelope to wrap.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/formats/base/bytes.h"
#include "protocol/formats/base/options.h"

namespace eindb {

/// The non-finite value before which the data stopped.
struct Halt {
    std::string_view value;  ///< "NaN", "Infinity" or "-Infinity".
    Index index = 0;         ///< The number of items written.
    Coordinate coordinate;
};

/// One JSON array with its brackets closed: dense values, flat or nested, or sparse
/// `[coordinate, value]` pairs. A complex value is `[re, im]`, and NaT is null.
class JsonData : public ByteStream {
public:
    /// Once the stream has ended, why it did so early.
    virtual const std::optional<Halt>& halt() const = 0;
};

/// Of the options, `nonfinite` and `nested` count.
std::unique_ptr<JsonData> json_data(const TensorPtr& tensor, const EncodeOptions& options);

/// One value. Empty if it is not finite and `mode` is `halt`.
std::optional<std::string> json_scalar(const Scalar& value, NonFinite mode);

/// A quoted string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace eindb
