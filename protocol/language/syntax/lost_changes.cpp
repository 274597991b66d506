// In `for p in params: p -= g`, NumPy changes the items of `params`. Here values never alias, so
// such a change is lost unless something reads `p` afterwards. So is a change to a parameter.

#include <map>
#include <set>
#include <utility>

#include "core/base/job.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

class LostChanges {
public:
    /// A function may read those names at any time.
    explicit LostChanges(const std::set<std::string_view>& read_by_functions)
        : read_by_functions_(&read_by_functions) {}

    void visit(Block& block) {
        for (Statement& statement : block) visit(statement);
    }

    void visit(Definition& function) {
        for (const Parameter& parameter : function.parameters) {
            variables_[parameter.names[0]].is_parameter = true;
            enclosing_.push_back(parameter.names[0]);
        }
        visit(function.body);
    }

private:
    struct Variable {
        /// Whether the statement being visited is in a loop that binds it.
        bool is_bound_by_loop = false;
        bool is_parameter = false;
        std::size_t last_read = 0;
        std::vector<Statement*> unread_changes;
    };
    using Hidden = std::vector<std::pair<std::string_view, Variable>>;

    void visit(Statement& statement) {
        check_job();
        const std::vector<Term>& terms = statement.terms;
        const Term* const changed =
            statement.kind == Statement::Kind::expression && terms[0].kind == Term::Kind::call
                ? changed_by_call(terms[0])
                : nullptr;
        if (changed != nullptr) {
            for (std::size_t i = 1; i < terms[0].children.size(); ++i) read(terms[0][i]);
            return change(*changed, statement);
        }
        if (statement.written_argument != nullptr) {
            read(terms[0]);
            return change(*statement.written_argument, statement);
        }
        switch (statement.kind) {
            case Statement::Kind::assignment:
                read(terms.back());
                for (std::size_t i = 0; i + 1 < terms.size(); ++i) {
                    for_each_target(terms[i], [&](const Term& target) {
                        if (target.kind != Term::Kind::name) change(target, statement);
                    });
                }
                break;
            case Statement::Kind::update:
                read(terms[1]);
                change(terms[0], statement);
                break;
            case Statement::Kind::for_loop:
            case Statement::Kind::while_loop: visit_loop(statement); break;
            default:
                for (const Term& term : terms) read(term);
                for (Block& block : statement.blocks) visit(block);
        }
    }

    void visit_loop(Statement& loop) {
        const bool is_for = loop.kind == Statement::Kind::for_loop;
        if (is_for) read(loop.terms[1]);
        const std::size_t start = reads_;
        if (!is_for) read(loop.terms[0]);

        Hidden hidden;
        if (is_for) hide(loop.terms[0], hidden);
        for (const auto& [name, outer] : hidden) {
            variables_[name].is_bound_by_loop = true;
            enclosing_.push_back(name);
        }
        visit(loop.blocks[0]);
        enclosing_.resize(enclosing_.size() - hidden.size());

        // The last iteration's values outlive the loop.
        for (auto& [name, outer] : hidden) {
            outer.unread_changes = std::move(variables_[name].unread_changes);
        }
        reveal(std::move(hidden));
        // A read earlier in this loop sees what the iteration before it did to an outer variable.
        for (const std::string_view name : enclosing_) {
            if (variables_[name].last_read > start) note_read(variables_[name]);
        }
    }

    void change(const Term& target, Statement& statement) {
        for (const Term* part = &target; part->kind == Term::Kind::subscript; part = &(*part)[0]) {
            read((*part)[1]);
        }
        const std::string& name = root_name(target)->name();
        if (read_by_functions_->contains(name)) return;
        const auto found = variables_.find(name);
        if (found == variables_.end()) return;
        if (!found->second.is_bound_by_loop && !found->second.is_parameter) return;
        statement.loses_parameter = found->second.is_parameter;
        statement.lost_change = name;
        found->second.unread_changes.push_back(&statement);
    }

    void read(const Term& term) {
        if (term.kind == Term::Kind::comprehension) return read_comprehension(term);
        for (const Term& child : term.children) read(child);
        if (term.kind != Term::Kind::name) return;
        if (const auto found = variables_.find(term.name()); found != variables_.end()) {
            note_read(found->second);
        }
    }

    void read_comprehension(const Term& comprehension) {
        Hidden hidden;
        for (std::size_t i = 1; i < comprehension.children.size(); ++i) {
            const Term& clause = comprehension[i];
            read(clause.children.back());
            if (clause.kind == Term::Kind::for_clause) hide(clause[0], hidden);
        }
        read(comprehension[0]);
        reveal(std::move(hidden));
    }

    void note_read(Variable& variable) {
        variable.last_read = ++reads_;
        for (Statement* statement : std::exchange(variable.unread_changes, {})) {
            statement->lost_change.clear();
        }
    }

    /// Starts new variables with the names of `targets`.
    void hide(const Term& targets, Hidden& hidden) {
        for_each_target(targets, [&](const Term& target) {
            if (target.kind != Term::Kind::name) return;
            hidden.emplace_back(target.name(), std::exchange(variables_[target.name()], {}));
        });
    }

    void reveal(Hidden hidden) {
        for (; !hidden.empty(); hidden.pop_back()) {
            variables_[hidden.back().first] = std::move(hidden.back().second);
        }
    }

    const std::set<std::string_view>* read_by_functions_;
    std::map<std::string_view, Variable> variables_;
    /// The variables of the loops around the statement being visited.
    std::vector<std::string_view> enclosing_;
    std::size_t reads_ = 0;
};

}  // namespace

void analyse_lost_changes(Syntax& syntax) {
    std::set<std::string_view> read_by_functions;
    for (const Definition& function : syntax.definitions) {
        read_by_functions.insert(function.outer_names.begin(), function.outer_names.end());
    }
    LostChanges(read_by_functions).visit(syntax.statements);
    for (Definition& function : syntax.definitions) LostChanges(read_by_functions).visit(function);
}

}  // namespace eindb::language
