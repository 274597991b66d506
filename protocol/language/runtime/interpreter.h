#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/language/python/generator.h"
#include "protocol/language/python/sequence.h"
#include "protocol/language/runtime/budget.h"
#include "protocol/language/runtime/database.h"
#include "protocol/language/runtime/scopes.h"
#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// One run of a program, statement by statement.
class Interpreter {
public:
    /// Explaining computes nothing ahead of need, and stops at a loop that has written.
    enum class Mode : std::uint8_t { run, explain };

    Interpreter(const Syntax& syntax, Scopes& scopes, StoredTensors& stored,
                const RunOptions& options, Mode mode);

    /// The interpreter that called an operation.
    static Interpreter& of(const Call& call);

    /// The value of the last statement if that is an expression, otherwise None.
    Value run();

    /// Runs a function whose arguments are bound already.
    Value run_body(const Closure& function, const Call& arguments);

    /// Where the program's own statement that is running, or ran last, starts.
    Position position() const { return position_; }

    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    enum class Flow : std::uint8_t { onward, next_iteration, leave_loop, leave_function };

    /// Lets operations call the functions that they are given.
    class CallingContext final : public DatabaseContext {
    public:
        CallingContext(Interpreter& interpreter, StoredTensors& stored, const Limits& limits,
                       std::uint64_t seed)
            : DatabaseContext(stored, limits, seed), interpreter(&interpreter) {}

        Value call_back(const Value& function, std::vector<Value> arguments) override {
            return interpreter->call_value(function, {std::move(arguments)});
        }

        Interpreter* interpreter;
    };

    /// The top level of the program, or one call that is under way.
    struct Frame {
        const Syntax* syntax = nullptr;
        const Definition* function = nullptr;
        /// The innermost; null for the top level's own.
        std::shared_ptr<Scope> scope;
        /// Those that can still matter.
        std::span<const GradTarget> grad_targets;
        bool callers_have_targets = false;
        /// Of the latest call that it made.
        Position call_position;
        bool called_operation = false;
        Value result;
    };

    /// What a name means among the locals that can be seen.
    struct Binding {
        Locals::Local* local = nullptr;
        /// Whether it belongs to the running function, which may then change it.
        bool is_own = false;
        /// Whether a function binds the name, but has not yet.
        bool is_unbound = false;
    };

    /// What a target stands for: a local or a stored tensor, and the keys that lead into it.
    struct Place {
        std::string name;
        bool is_stored = false;
        std::vector<Value> keys;
    };

    Frame& frame() { return frames_.back(); }
    bool is_in_library() const { return frames_.back().syntax->is_library; }

    // Statements: statements.cpp.
    Value run_statements();
    void reach(const Statement& statement);
    Flow execute(const Block& block);
    Flow execute(const Statement& statement);
    Flow execute_kind(const Statement& statement);
    /// Its value, or None if that is written to one of its arguments.
    Value run_expression(const Statement& statement);
    void discard_value(const Statement& statement);
    /// Once for each statement, and for the first few only.
    void warn(const Statement& statement, const std::function<std::string()>& message);
    [[noreturn]] void raise(ErrorCode code, const std::string& message);
    void check_assertion(const Statement& assertion);
    Flow take_branch(const Statement& branch);

    // Loops: loops.cpp.
    Flow run_for(const Statement& loop);
    Flow run_while(const Statement& loop);
    void hoist_invariants(const Statement& loop, const Value& items);
    void between_iterations(const Statement& loop, std::size_t writes_at_start);
    bool has_grad_targets() const;
    void drop_targets_before(std::size_t statement);
    void hand_over_targets(const Term& call);
    bool may_become_target(const Term& targets) const;
    std::vector<Expr> target_tensors();
    void collect_target_tensors(const Frame& owner, const GradTarget& target,
                                std::vector<Expr>& tensors);

    // Functions and scopes: functions.cpp.
    Binding find_binding(const std::string& name);
    /// A local, or in the library one of its helpers; otherwise null.
    const Value* find_value(const std::string& name);
    Locals& locals();
    Value make_function(const Term& function);
    Value call_closure(const Closure& function, Arguments arguments);
    /// The error at a line of this program, with the calls that led to it.
    Error with_calls(const Error& error) const;

    // Assignment: assignment.cpp.
    void assign(const Term& target, Value value);
    void write_whole(const Term& target, const Value& value);
    void unpack(const Term& targets, const Value& value,
                const std::function<void(const Term&, Value)>& assign_one);
    void update(const Term& target, const Term& step);
    Place place_of(const Term& target);
    /// `change` alters the item at `path` in the local, and returns what it put there.
    void change_local(const std::string& name, std::span<const Value> path,
                      const std::function<Value(Value&)>& change);
    void update_local(const Place& place, Operator op, const Value& operand);
    void set_stored(const std::string& name, const Value& key, const Value& item);
    void update_stored(const std::string& name, const Value& key, Operator op,
                       const Value& operand);
    void change_stored_part(const Place& place, const std::function<Value(const Value&)>& updated);

    // Expressions: expressions.cpp.
    Value evaluate(const Term& term);
    Value evaluate_kind(const Term& term);
    /// For where a function makes no sense, so that a bare name can only be a tensor's.
    Value evaluate_operand(const Term& term);
    void check_operand(const Term& term, const Value& value);
    bool test(const Term& condition);
    Value look_up(const Term& name);
    bool names_tensor(const std::string& name);
    [[noreturn]] void fail_unknown(const Term& name);
    Value evaluate_text(const Term& text);
    void spread_into(std::vector<Value>& items, const Term& item);
    void add_entry(Value& dict, const Term& entry);
    Value evaluate_comprehension(const Term& comprehension);
    void run_clauses(const Term& comprehension, std::size_t clause, Value& result);
    Sequence sequence_of(const Term& iterable);
    Value evaluate_arithmetic(const Term& chain);
    Value evaluate_comparison(const Term& chain);
    Value evaluate_logical(const Term& chain);
    Value evaluate_subscript(const Term& subscript);
    bool is_database(const Term& term);
    Value distinct(Value result, std::span<const Value> operands) const;

    // Calls and attributes: calls.cpp.
    Value evaluate_owner(const Term& attribute);
    Value evaluate_attribute(const Term& attribute);
    Value attribute_of(Value object, const Term& attribute);
    Value evaluate_call(const Term& call);
    Value dispatch_call(const Term& call);
    Arguments arguments_of(const Term& call);
    Value call_value(const Value& function, Arguments arguments);
    Value call_function(const std::string& name, Arguments arguments);
    Value call_operation(const Function& function, Arguments arguments);
    Value call_method(Value object, const std::string& name, Arguments arguments);
    Value call_changing_method(const Term& call, const Term& object);

    // What is not a plain function: numpy_objects.cpp.
    /// Its errors begin with `shown`.
    Value call_helper(const std::string& helper, std::string_view shown, Arguments arguments);
    /// Takes the arguments only if they have `where=` or its kin, which the operation lacks.
    std::optional<Value> call_with_options(const Function& function, Arguments& arguments);
    Value call_ufunc_method(const std::string& ufunc, const std::string& method,
                            Arguments arguments);
    Value call_generator(const Generator& generator, const std::string& method,
                         Arguments arguments);
    Value evaluate_range_key(const Term& key);
    Value evaluate_indexer(const std::string& name, const Term& subscript);

    const Syntax* syntax_;
    Mode mode_;
    StoredTensors* tensors_;
    CallingContext context_;
    Scopes* scopes_;
    std::deque<Frame> frames_;
    Budget budget_;
    Position position_;
    std::size_t loops_ = 0;
    /// In a context, what loops have carried without forgetting.
    std::size_t remembered_bytes_ = 0;
    /// The lists that running loops draw targets of `grad` from.
    std::vector<Value> loop_targets_;
    std::vector<std::string> warnings_;
    std::vector<const Statement*> warned_;
    /// What the program itself has raised, which always ends the run.
    std::optional<std::string> raised_;
};

/// Whether `name` is `reduce` or one of its kin.
bool is_ufunc_method(const std::string& name);

}  // namespace eindb::language
