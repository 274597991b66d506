// Which names may hold a target of `grad`. A loop forgets how its values were computed unless the
// computation starts from one, so a name too many costs memory, and a name too few would be wrong.
//
// A target must be a tensor that the loss has seen, so only what hands a tensor on unchanged
// matters: names, lists, dicts and choices. The analysis follows those backwards from each `grad`.

#include <map>
#include <set>

#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

using Need = GradTarget::Kind;

class GradAnalysis {
public:
    /// Later statements come first, so that each name is first reached at its last statement.
    std::vector<GradTarget> run(const Block& statements) {
        for (statement_ = statements.size(); statement_-- > 0;) {
            visit(statements[statement_]);
            settle();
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
        const std::vector<Term>& terms = statement.terms;
        if (statement.kind == Statement::Kind::assignment) {
            for (std::size_t i = 0; i + 1 < terms.size(); ++i) assign(terms[i], terms.back());
        } else if (statement.kind == Statement::Kind::update && terms[1].op == Operator::add) {
            add_flow(terms[0], {&terms[1][0], Need::items});
        } else if (statement.kind == Statement::Kind::for_loop) {
            add_flow(terms[0], {&terms[1], Need::items});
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
        const bool is_grad = call[0].name() == "grad";
        for (std::size_t i = 1; i < call.children.size(); ++i) {
            const Term& argument = call[i];
            if (changed != nullptr) add_flow(*changed, {&argument, Need::value});
            const bool is_loss = argument.kind == Term::Kind::keyword
                                     ? argument.name() == "loss"
                                     : i == 1 && !called_function(call).empty() &&
                                           argument.kind != Term::Kind::starred;
            if (is_grad && !is_loss) pending_.push_back({&argument, Need::value});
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
        targets_.push_back({need, std::string(name), statement_});
        if (need != Need::items && need != Need::value) return;
        for (const Flow& flow : flows_[name]) enqueue(flow, need);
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
        const std::string& name = call[0].name();
        if (called_function(call) == "load" && call.children.size() > 1) note_stored(call[1]);
        if (name == "grad") return;
        // Python's functions pick among their arguments, or among the items of those.
        const bool picks =
            name == "get" || ((name == "min" || name == "max") && call.children.size() > 2);
        const Need of_arguments = picks ? need : Need::items;
        if (call[0].kind == Term::Kind::attribute) follow(call[0][0], of_arguments);
        follow_children(call, of_arguments, 1);
    }

    std::size_t statement_ = 0;
    std::map<std::string_view, std::vector<Flow>> flows_;
    std::vector<Flow> pending_;
    std::set<std::pair<const Term*, Need>> followed_;
    std::set<std::pair<Need, std::string_view>> found_;
    std::vector<GradTarget> targets_;
};

}  // namespace

void analyse_grad_targets(Syntax& syntax) {
    syntax.grad_targets = GradAnalysis().run(syntax.statements);
}

}  // namespace eindb::language
