#pragma once

// The query language: a subset of Python that builds lazy tensors.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/registry/value.h"
#include "core/tensor/catalog.h"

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
using Parameters = std::vector<std::pair<std::string, Value>>;

struct RunOptions {
    Parameters parameters;
    /// Decides every random tensor without a `seed=`. Keep it the same when rerunning a request.
    std::uint64_t seed = 0;
};

struct Outcome {
    /// The last expression, or None. It holds only None, numbers, strings, tensors, lists and
    /// dicts. Its tensors are still lazy, and read through the catalog's transaction.
    Value reply;
    /// Where that expression starts. `locate` errors here while computing the reply.
    Position position;
    /// Whether the catalog was written.
    bool wrote = false;
};

struct Explanation {
    /// Of the reply, if that is one tensor or number and the program got that far.
    std::optional<TensorType> type;
    std::vector<std::string> plan;
};

struct Syntax;

/// A parsed program. It is immutable and cheap to copy, and can be run again, from any thread.
/// Every error that it throws carries a position.
class Program {
public:
    /// Throws `syntax_error` or `too_large`.
    static Program parse(std::string_view text, const Limits& limits = {});

    /// Whether the text has a `#` comment, outside strings.
    bool has_comment() const;

    /// False if no run can write to the catalog; true if some run might.
    bool may_write(const Parameters& parameters = {}) const;

    Outcome run(Catalog& catalog, const RunOptions& options = {}) const;

    /// Follows the program as far as it can without computing. It never writes to `catalog`.
    Explanation explain(Catalog& catalog, const RunOptions& options = {}) const;

private:
    explicit Program(std::shared_ptr<const Syntax> syntax) : syntax_(std::move(syntax)) {}

    std::shared_ptr<const Syntax> syntax_;
};

/// NumPy's basic subscripts, as in "0:2,::2", "-1,...,None" or "[0, 1:3]". Throws `syntax_error`.
std::vector<Subscript> parse_slice(std::string_view text);

/// An RFC 3339 time, where a space may stand for the zone's `+`, as microseconds since 1970.
/// Throws `bad_request`.
std::int64_t parse_timestamp(std::string_view text);

/// Everything that a program can call but for Python's builtins, as JSON text:
///
///     {"operations": [{"name", "aliases", "family", "signature", "description", "property",
///       "differentiable", "parameters": [{"name", "aliases", "kind", "default"}]}]}
///
/// `kind` is "positional" (which may be named too), "variadic" or "keyword". `default` is Python
/// source text, or null for a parameter that is required.
const std::string& operations_json();

}  // namespace eindb::language
