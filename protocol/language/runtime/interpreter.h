#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "protocol/language/python/sequence.h"
#include "protocol/language/runtime/budget.h"
#include "protocol/language/runtime/database.h"
#include "protocol/language/runtime/locals.h"
#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// One run of a program, statement by statement. It recurses no deeper than the syntax tree.
class Interpreter {
public:
    /// Explaining computes nothing ahead of need, and stops at a loop that has written.
    enum class Mode : std::uint8_t { run, explain };

    Interpreter(const Syntax& syntax, StoredTensors& stored, const RunOptions& options, Mode mode);

    /// The value of the last statement if that is an expression, otherwise None.
    Value run();

    /// Where the statement that is running, or ran last, starts.
    Position position() const { return position_; }

    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    enum class Flow : std::uint8_t { onward, next_iteration, leave_loop };

    /// What a target stands for: a local or a stored tensor, and the keys that lead into it.
    struct Place {
        std::string name;
        bool is_stored = false;
        std::vector<Value> keys;
    };

    // Statements: statements.cpp.
    Flow execute(const Block& block);
    Flow execute(const Statement& statement);
    Flow execute_kind(const Statement& statement);
    void discard_value(const Statement& statement);
    /// Once for each statement, and for the first few only.
    void warn(const Statement& statement, const std::function<std::string()>& message);
    void check_assertion(const Statement& assertion);
    Flow take_branch(const Statement& branch);
    void run_for(const Statement& loop);
    void run_while(const Statement& loop);
    void hoist_invariants(const Statement& loop, const Value& items);
    void between_iterations(const Statement& loop, std::size_t writes_at_start);
    bool may_become_target(const Term& targets) const;

    // Assignment: assignment.cpp.
    void assign(const Term& target, Value value);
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
    bool test(const Term& condition);
    Value look_up(const Term& name);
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
    Value evaluate_slice(const Term& slice);
    bool is_database(const Term& term);
    Value distinct(Value result, std::span<const Value> operands) const;

    // Calls and attributes: calls.cpp.
    Value evaluate_attribute(const Term& attribute);
    Value evaluate_call(const Term& call);
    Arguments arguments_of(const Term& call);
    Value call_function(const std::string& name, Arguments arguments);
    Value call_operation(const Function& function, Arguments arguments);
    Value call_method(Value object, const std::string& name, Arguments arguments);
    Value call_changing_method(const Term& call, const Term& object);
    std::string module_member(const Term& attribute);

    const Syntax* syntax_;
    Mode mode_;
    StoredTensors* tensors_;
    DatabaseContext context_;
    Locals locals_;
    Budget budget_;
    Position position_;
    std::size_t loops_ = 0;
    /// Those of the syntax that can still matter.
    std::vector<GradTarget> grad_targets_;
    /// The lists that running loops draw targets of `grad` from.
    std::vector<Value> loop_targets_;
    std::vector<std::string> warnings_;
    std::vector<const Statement*> warned_;
};

}  // namespace eindb::language
