#pragma once

// The tree that the parser builds and the interpreter walks.

#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/memory/reservation.h"
#include "core/registry/signature.h"
#include "protocol/language/base/operator.h"
#include "protocol/language/base/options.h"

namespace eindb::language {

struct Definition;

/// An expression, or a part of one. Runs of operators are flat, so that a long sum is not deep.
struct Term {
    /// Each comment gives the children.
    enum class Kind : std::uint8_t {
        constant,
        name,
        text,           ///< An f-string's pieces: constants and fields.
        field,          ///< A value and its format; `value` is the conversion, such as "r".
        list,           ///< Items.
        tuple,          ///< Items.
        dict,           ///< Entries.
        entry,          ///< A key and a value.
        comprehension,  ///< An item or an entry, then clauses.
        for_clause,     ///< A target and an iterable.
        if_clause,      ///< A condition.
        unary,          ///< What `op` applies to.
        arithmetic,     ///< A value, then steps, applied from the left.
        comparison,     ///< A value, then steps.
        step,           ///< The right side of `op`.
        conjunction,    ///< The operands of `and`.
        disjunction,    ///< The operands of `or`.
        conditional,    ///< The value if true, the condition, and the value if false.
        attribute,      ///< An object; `value` is the attribute's name.
        call,           ///< What is called, then arguments.
        keyword,        ///< An argument; `value` is its name.
        starred,        ///< What `*` or, in a dict or for keywords, `**` spreads.
        subscript,      ///< An object and a key.
        slice,          ///< Start, stop and step; None where left out.
        function,       ///< The defaults of a `def` or a `lambda`.
    };

    Kind kind = Kind::constant;
    /// For `starred`, `multiply` or `power`.
    Operator op = Operator::add;
    /// The levels of nesting from here down.
    std::uint16_t depth = 0;
    /// Of the token that an error should point at: the operator, the name, or the bracket.
    Position position;
    Definition* function = nullptr;
    Value value;
    std::vector<Term> children;

    const std::string& name() const { return *value.get<std::string>(); }
    const Term& operator[](std::size_t child) const { return children[child]; }
    bool is_name(std::string_view text) const { return kind == Kind::name && name() == text; }
    bool is_sequence() const { return kind == Kind::list || kind == Kind::tuple; }
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
    /// Each comment gives the terms.
    enum class Kind : std::uint8_t {
        expression,    ///< The expression.
        assignment,    ///< Targets, then the value.
        update,        ///< The target, and a step: `w += 1`.
        assertion,     ///< The condition, and perhaps a message.
        branch,        ///< A condition for each block, but for a last `else`.
        for_loop,      ///< A target and an iterable.
        while_loop,    ///< The condition.
        return_value,  ///< The value.
        raise_error,   ///< The message.
        break_loop,
        continue_loop,
        pass,
    };

    Kind kind = Kind::pass;
    /// What `raise` raises.
    ErrorCode error = ErrorCode::bad_request;
    Position position;
    std::vector<Term> terms;
    std::vector<Block> blocks;

    /// Of the names whose value from before an iteration a loop may read, those that it also sets
    /// and those that it does not.
    std::vector<std::string> carried;
    std::vector<std::string> invariant;

    /// The variable of a loop, or the parameter, that this changes in place, if nothing then
    /// reads it.
    std::string lost_change;
    bool loses_parameter = false;

    /// For a call such as `np.put(x, ...)`, the argument that takes its result.
    const Term* written_argument = nullptr;
};

/// A name whose tensors may yet reach `grad` as targets, without any operation on the way.
struct GradTarget {
    enum class Kind : std::uint8_t {
        items,       ///< Only if the name holds a list or a dict.
        value,       ///< Whatever the name means.
        stored,      ///< The stored tensor of that name.
        any_stored,  ///< Every stored tensor: the name is computed.
    };

    Kind kind = Kind::value;
    std::string name;
    /// The last statement of the program or the function in which that can happen.
    std::size_t last_statement = 0;
    /// If only this call of that statement needs it, the function's own targets then take over.
    const Term* until_call = nullptr;
    /// Whether a function that is called finds the name outside itself, in a scope not known here.
    bool is_outer = false;
};

/// A `def` or a `lambda`.
struct Definition {
    std::string name;
    /// Whether its statement does nothing but bind it to that name.
    bool is_bound = false;
    std::vector<Parameter> parameters;
    Block body;

    /// The names that it binds, those of them that functions inside it use, and the names that it
    /// uses but does not bind. Each list is in order.
    std::vector<std::string> locals;
    std::vector<std::string> captured;
    std::vector<std::string> outer_names;
    /// Those of the outer names that it writes in place.
    std::vector<std::string> written_names;

    /// For its own calls of `grad`; and for those and its caller's, who may use what it returns.
    std::vector<GradTarget> grad_targets;
    std::vector<GradTarget> grad_targets_with_result;
};

struct Syntax : std::enable_shared_from_this<Syntax> {
    Block statements;
    /// Inner ones come before those around them.
    std::deque<Definition> definitions;
    /// The names that `import` binds.
    std::set<std::string, std::less<>> imported;
    Limits limits;
    /// In a stored program, the function that its last statement calls.
    const Definition* main = nullptr;
    bool has_comment = false;
    bool is_library = false;
    /// Whether it may call `grad`.
    bool differentiates = false;

    /// Whether it saves, appends, renames or drops.
    bool writes_by_name = false;
    /// Names, `db` among them, that it may write in place without having bound them.
    std::vector<std::string> written_unless_local;
    /// Those that last longest come first.
    std::vector<GradTarget> grad_targets;

    std::vector<Reservation> memory;
    /// What the tree takes beyond that.
    std::size_t unreserved_bytes = 0;
};

/// Runs `action`, and gives its errors this position unless they have one.
template <class Action>
decltype(auto) at_position(Position position, const Action& action) {
    try {
        return action();
    } catch (Error& error) {
        error.locate(position);
        throw;
    }
}

/// The name, or the last attribute, that `call` calls; otherwise empty.
std::string_view callee_name(const Term& call);

/// The name that a chain of subscripts starts from, or null.
const Term* root_name(const Term& term);

}  // namespace eindb::language
