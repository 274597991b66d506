#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memory/reservation.h"
#include "core/value/value.h"

namespace eindb {

/// Counts a request's parameters against the working memory, since as values they can take a
/// hundred times the room of their text. Keep it for as long as they live.
class ParameterMemory {
public:
    /// Throws `too_large` or `busy`.
    void add(std::size_t bytes);

private:
    std::size_t bytes_ = 0;
    Reservation reservation_;
};

/// `{"query": "...", "params": {...}}`.
struct QueryEnvelope {
    std::string query;
    std::vector<std::pair<std::string, Value>> parameters;
};

/// Empty unless `body` is valid JSON with a string `query`. Throws, naming it, for a bad parameter
/// or an unknown member.
std::optional<QueryEnvelope> decode_envelope(std::string_view body, ParameterMemory& memory);

/// A number gives a Python number, an array of numbers or an object with `data` a tensor, and other
/// JSON the Python value that it spells. Text that is not JSON, as in a form's field, is a string.
Value decode_parameter(std::string_view text, ParameterMemory& memory);

/// The members of a JSON object, each as `decode_parameter` gives it. Throws `bad_request`.
std::vector<std::pair<std::string, Value>> decode_arguments(std::string_view body,
                                                            ParameterMemory& memory);

}  // namespace eindb
