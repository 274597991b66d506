// Which names may hold a target of `grad`. A loop forgets how its values were computed unless the
// computation starts from one, so a name too many costs memory, and a name too few would be wrong.
//
// A target must be a tensor that the loss has seen, so only what hands a tensor on unchanged
// matters: names, lists, dicts and choices. The analysis follows those backwards from each `grad`.
// Each function is analysed apart, and a call hands its targets on to the arguments.

#include <algorithm>
#include <map>
#include <set>

#include "core/base/job.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

using Need = GradTarget::Kind;

/// The call that a statement makes last and only once, if that is plain to see.
const Term* final_call(const Statement& statement) {
    if (!statement.blocks.empty() || statement.terms.empty()) return nullptr;
    const Term* value = &statement.terms.back();
    while (value->kind == Term::Kind::subscript) value = &(*value)[0];
    return value->kind == Term::Kind::call ? value : nullptr;
}

bool is_plain_argument(const Term& argument) {
    return argument.kind != Term::Kind::keyword && argument.kind != Term::Kind::starred;
}

class GradAnalysis {
public:
    /// `wants_result` makes targets of what `return` gives.
    GradAnalysis(const Syntax& syntax, const Callees& callees, bool wants_result)
        : syntax_(&syntax), callees_(&callees), wants_result_(wants_result) {}

    /// Later statements come first, so that each name is first reached at its last statement.
    std::vector<GradTarget> run(const Block& statements) {
        for (statement_ = statements.size(); statement_-- > 0;) {
            final_call_ = final_call(statements[statement_]);
            visit(statements[statement_]);
            settle();
            until_call_ = std::exchange(final_call_, nullptr);
            for (const bool wants_result : std::exchange(final_needs_, {})) {
                enter(*until_call_, wants_result);
            }
            settle();
            until_call_ = nullptr;
        }
        return std::move(targets_);
    }

private:
    /// `source` is assigned to some name, or becomes a part of it or the other way round.
    struct Flow {
        const Term* source = nullptr;
        std::optional<Need> need;  ///< Empty if it is the name's own.
    };

    void visit(const Statement& statement) {
        check_job();
        const std::vector<Term>& terms = statement.terms;
        if (statement.kind == Statement::Kind::assignment) {
            for (std::size_t i = 0; i + 1 < terms.size(); ++i) assign(terms[i], terms.back());
        } else if (statement.kind == Statement::Kind::update && terms[1].op == Operator::add) {
            add_flow(terms[0], {&terms[1][0], Need::items});
        } else if (statement.kind == Statement::Kind::for_loop) {
            add_flow(terms[0], {&terms[1], Need::items});
        } else if (statement.kind == Statement::Kind::return_value && wants_result_) {
            pending_.push_back({&terms[0], Need::value});
        }
        for (const Term& term : terms) visit(term);
        for (const Block& block : statement.blocks) {
            for (const Statement& inner : block) visit(inner);
        }
    }

    void visit(const Term& term) {
        if (term.kind == Term::Kind::for_clause) add_flow(term[0], {&term[1], Need::items});
        if (term.kind == Term::Kind::call) visit_call(term);
        for (const Term& child : term.children) visit(child);
    }

    void visit_call(const Term& call) {
        const Term* changed = changed_by_call(call);
        const bool is_grad = callee_name(call) == "grad";
        const bool may_be_grad = callees_->hands_on_grad() && callees_->is_indirect(call);
        for (std::size_t i = 1; i < call.children.size(); ++i) {
            const Term& argument = call[i];
            if (changed != nullptr) add_flow(*changed, {&argument, Need::value});
            const bool is_loss = argument.kind == Term::Kind::keyword
                                     ? argument.name() == "loss"
                                     : i == 1 && calls_function(call, *syntax_) &&
                                           argument.kind != Term::Kind::starred;
            if (may_be_grad || (is_grad && !is_loss)) pending_.push_back({&argument, Need::value});
        }
        enter(call, false);
    }

    /// Takes on the targets of the functions that `call` may reach.
    void enter(const Term& call, bool wants_result) {
        if (&call == final_call_) return final_needs_.push_back(wants_result);
        const auto take_on = [&](const Definition& function, bool is_direct) {
            check_job();
            for (const GradTarget& target :
                 wants_result ? function.grad_targets_with_result : function.grad_targets) {
                if (target.kind == Need::stored || target.kind == Need::any_stored) {
                    note(target.kind, target.name);
                } else if (target.is_outer ||
                           !std::ranges::binary_search(function.locals, target.name)) {
                    note_outer(target.kind, target.name);
                } else {
                    follow_parameter(call, function, target, is_direct);
                }
            }
        };
        if (call[0].kind == Term::Kind::name) {
            for (const Definition* one : callees_->named(call[0].name())) take_on(*one, true);
        }
        if (!callees_->is_indirect(call)) return;
        for (const Definition* one : callees_->handed_on())
            take_on(*one, callees_->calls_value(call));
    }

    /// Follows the arguments that may be bound to `target`, if that is a parameter.
    void follow_parameter(const Term& call, const Definition& function, const GradTarget& target,
                          bool is_direct) {
        const auto parameter = std::ranges::find_if(
            function.parameters, [&](const Parameter& one) { return one.names[0] == target.name; });
        if (parameter == function.parameters.end()) return;
        const auto position = static_cast<std::size_t>(parameter - function.parameters.begin()) + 1;
        bool is_exact = is_direct && !parameter->gathers();
        for (std::size_t i = 1; i < call.children.size(); ++i) {
            const Term& argument = call[i];
            is_exact = is_exact && argument.kind != Term::Kind::starred;
            if (!is_exact) {
                pending_.push_back({&argument, parameter->gathers() ? Need::value : target.kind});
            } else if (is_plain_argument(argument)) {
                if (i == position) pending_.push_back({&argument, target.kind});
            } else if (argument.name() == target.name) {
                pending_.push_back({&argument[0], target.kind});
            }
        }
    }

    void assign(const Term& target, const Term& value) {
        if (target.kind == Term::Kind::name) return add_flow(target, {&value, std::nullopt});
        add_flow(target, {&value, target.is_sequence() ? Need::items : Need::value});
    }

    void add_flow(const Term& targets, const Flow& flow) {
        for_each_target(targets, [&](const Term& target) {
            const std::string& name = root_name(target)->name();
            flows_[name].push_back(flow);
            for (const Need need : {Need::items, Need::value}) {
                if (found_.contains({need, name})) enqueue(flow, need);
            }
        });
    }

    void enqueue(const Flow& flow, Need need) {
        pending_.push_back({flow.source, flow.need.value_or(need)});
    }

    void settle() {
        while (!pending_.empty()) {
            const Flow flow = pending_.back();
            pending_.pop_back();
            if (followed_.emplace(flow.source, *flow.need).second) follow(*flow.source, *flow.need);
        }
    }

    void note(Need need, std::string_view name) {
        if (!found_.emplace(need, name).second) return;
        targets_.push_back({need, std::string(name), statement_, until_call_});
        if (need != Need::items && need != Need::value) return;
        for (const Flow& flow : flows_[name]) enqueue(flow, need);
    }

    void note_outer(Need need, std::string_view name) {
        note(need, name);
        if (!found_outer_.emplace(need, name).second) return;
        targets_.push_back({need, std::string(name), statement_, until_call_, true});
    }

    void note_stored(const Term& name) {
        const auto* text =
            name.kind == Term::Kind::constant ? name.value.get<std::string>() : nullptr;
        note(text != nullptr ? Need::stored : Need::any_stored,
             text != nullptr ? std::string_view(*text) : "");
    }

    void follow_children(const Term& term, Need need, std::size_t first = 0) {
        for (std::size_t i = first; i < term.children.size(); ++i) follow(term[i], need);
    }

    void follow(const Term& term, Need need) {
        switch (term.kind) {
            case Term::Kind::name: return note(need, term.name());
            case Term::Kind::list:
            case Term::Kind::tuple:
            case Term::Kind::dict:
            case Term::Kind::entry:
            case Term::Kind::keyword: return follow_children(term, Need::value);
            case Term::Kind::comprehension: return follow(term[0], Need::value);
            case Term::Kind::conjunction:
            case Term::Kind::disjunction: return follow_children(term, need);
            case Term::Kind::conditional: follow(term[0], need); return follow(term[2], need);
            case Term::Kind::subscript:
                if (term[0].is_name("db")) note_stored(term[1]);
                return follow(term[0], Need::items);
            case Term::Kind::starred:
            case Term::Kind::arithmetic: return follow_children(term, Need::items);
            case Term::Kind::step:
                if (term.op == Operator::add || term.op == Operator::multiply) {
                    follow(term[0], Need::items);
                }
                return;
            case Term::Kind::call: return follow_call(term, need);
            default: return;
        }
    }

    void follow_call(const Term& call, Need need) {
        const std::string_view name = callee_name(call);
        enter(call, true);
        if (call[0].kind == Term::Kind::name && !callees_->named(name).empty()) return;
        const bool is_programs_own = callees_->calls_value(call) &&
                                     !callees_->handed_on().empty() && name != "load" &&
                                     builtins().find(name) == nullptr;
        if (is_programs_own) return;
        if (name == "load" && call.children.size() > 1) note_stored(call[1]);
        if (name == "grad") return;
        // Python's functions pick among their arguments, or among the items of those.
        const bool picks =
            name == "get" || ((name == "min" || name == "max") && call.children.size() > 2);
        const Need of_arguments = picks ? need : Need::items;
        if (call[0].kind == Term::Kind::attribute) follow(call[0][0], of_arguments);
        follow_children(call, of_arguments, 1);
    }

    const Syntax* syntax_;
    const Callees* callees_;
    bool wants_result_;
    std::size_t statement_ = 0;
    /// The statement's final call is entered last, so that what only it needs can end with it.
    const Term* final_call_ = nullptr;
    std::vector<bool> final_needs_;
    const Term* until_call_ = nullptr;
    std::map<std::string_view, std::vector<Flow>> flows_;
    std::vector<Flow> pending_;
    std::set<std::pair<const Term*, Need>> followed_;
    std::set<std::pair<Need, std::string_view>> found_;
    std::set<std::pair<Need, std::string_view>> found_outer_;
    std::vector<GradTarget> targets_;
};

}  // namespace

void analyse_grad_targets(Syntax& syntax, const Callees& callees) {
    // Functions may call one another in any order, so go round until none gains a target.
    // Going both ways settles a long chain of calls at once.
    std::vector<Definition*> order;
    order.reserve(syntax.definitions.size());
    for (Definition& function : syntax.definitions) order.push_back(&function);
    for (bool has_grown = true; std::exchange(has_grown, false); std::ranges::reverse(order)) {
        for (Definition* one : order) {
            Definition& function = *one;
            for (const bool wants_result : {false, true}) {
                auto& known =
                    wants_result ? function.grad_targets_with_result : function.grad_targets;
                auto found = GradAnalysis(syntax, callees, wants_result).run(function.body);
                has_grown = has_grown || found.size() > known.size();
                known = std::move(found);
            }
        }
    }
    syntax.grad_targets = GradAnalysis(syntax, callees, false).run(syntax.statements);
    syntax.differentiates = callees.mentions_grad() || !syntax.grad_targets.empty();
}

}  // namespace eindb::language
