#pragma once

// The query language: a subset of Python that builds lazy tensors.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/tensor/catalog.h"
#include "protocol/language/base/options.h"
#include "protocol/language/base/timestamp.h"

namespace eindb::language {

struct Outcome {
    /// The last expression, or None. It holds only None, numbers, strings, tensors, lists and
    /// dicts. Its tensors are still lazy, and read through the catalog's transaction.
    Value reply;
    /// Where that expression starts. `locate` errors here while computing the reply.
    Position position;
    /// A few statements that ran but probably did not do what was meant, each with its line.
    std::vector<std::string> warnings;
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
    static Program parse(std::string_view text, const Limits& limits = {},
                         const Namespace* context = nullptr);

    /// Whether the text has a `#` comment, outside strings.
    bool has_comment() const;

    /// False if no run can write to the catalog; true if some run might.
    bool may_write(const Bindings& parameters = {}) const;

    Outcome run(Catalog& catalog, const RunOptions& options = {}) const;

    /// Follows the program as far as it can without computing. It never writes to `catalog`.
    Explanation explain(Catalog& catalog, const RunOptions& options = {}) const;

private:
    friend class StoredProgram;

    /// `complete`, unless null, adds to the tree before it is analysed.
    static Program parse_then(std::string_view text, const Limits& limits, const Namespace* context,
                              void (*complete)(Syntax&));

    explicit Program(std::shared_ptr<const Syntax> syntax) : syntax_(std::move(syntax)) {}

    std::shared_ptr<const Syntax> syntax_;
};

/// NumPy's basic subscripts, as in "0:2,::2", "-1,...,None" or "[0, 1:3]". Throws `syntax_error`.
std::vector<Subscript> parse_slice(std::string_view text);

/// Everything that a program can call but for Python's builtins, as JSON text:
///
///     {"operations": [{"name", "aliases", "homonyms", "family", "signature", "description",
///       "property", "differentiable", "gives",
///       "parameters": [{"name", "aliases", "kind", "default"}]}]}
///
/// `kind` is "positional" (which may be named too), "variadic", "keyword" or "other_keywords".
/// `default` is Python source text, or null for a parameter that is required. `gives` is a `Gives`.
/// `homonyms` are NumPy's functions that share a name with the operation, but do something else.
const std::string& operations_json();

}  // namespace eindb::language
