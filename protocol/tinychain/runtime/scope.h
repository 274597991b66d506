#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/tinychain/runtime/evaluator.h"

namespace eindb::tinychain {

/// The ids of one running op, and the meaning of each form of expression among them.
class Evaluator::Scope {
public:
    /// `ids` already have their values.
    Scope(Evaluator& evaluator, Map ids) : evaluator_(&evaluator), values_(std::move(ids)) {}

    /// The value of the last of a tuple of [id, expression], or null if there are none.
    State run(const State& entries);

    State evaluate(const State& expression);

private:
    struct Entry {
        const State* expression = nullptr;
        bool started = false;
    };

    const State& resolve(std::string_view id);

    State evaluate_form(std::string_view subject, const State& arguments);
    Invocation evaluate_arguments(const State& arguments);
    State evaluate_flow(std::string_view name, const State& arguments);
    State evaluate_case(const Tuple& parts);
    State evaluate_while(const Tuple& parts);
    Closure define(std::string_view verb, const State& definition) const;
    State capture(const Tuple& parts);

    Evaluator* evaluator_;
    Map values_;
    std::map<std::string_view, Entry> entries_;
};

}  // namespace eindb::tinychain
