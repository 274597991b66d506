#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/value/value.h"

namespace eindb::language {

/// Passing any of these is `too_large`. Time is bounded by the current `Job`.
struct Limits {
    /// Brackets, operators and blocks inside one another. Values above 1,000 count as 1,000.
    std::size_t nesting = 200;
    /// Items in one list or dict.
    std::size_t list_length = std::size_t{1} << 20U;
    std::size_t string_bytes = std::size_t{1} << 20U;
    /// The parsed program, and apart from it the lists, strings and graph nodes that it keeps at
    /// one time. Both also count against the working memory, as the values of tensors do.
    std::size_t memory_bytes = std::size_t{256} << 20U;
};

/// Locals that exist when the program starts.
using Bindings = std::vector<std::pair<std::string, Value>>;

class Namespace;

struct RunOptions {
    Bindings parameters;
    /// Decides every random tensor without a `seed=`. Keep it the same when rerunning a request.
    std::uint64_t seed = 0;
    /// The one that the program was parsed for, if any. A run proposes its locals to it.
    Namespace* context = nullptr;
};

/// What a run throws when the program's own `raise` or `assert` ends it.
class RaisedError : public Error {
public:
    RaisedError(const Error& error, std::size_t stated_bytes)
        : Error(error), stated_bytes_(stated_bytes) {}

    /// The message as the program put it, without the calls that led there.
    std::string stated() const { return std::string(what()).substr(0, stated_bytes_); }

private:
    std::size_t stated_bytes_;
};

}  // namespace eindb::language
