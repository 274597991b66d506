#include "protocol/language/syntax/callees.h"

#include <algorithm>

#include "core/base/job.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {

Callees::Callees(const Syntax& syntax, Known earlier) : known_(std::move(earlier)) {
    for (const Definition& function : syntax.definitions) {
        if (function.is_bound) {
            known_.named.emplace(function.name, &function);
        } else {
            known_.handed_on.insert(&function);
        }
        for (const Parameter& one : function.parameters) known_.variables.insert(one.names[0]);
    }
    visit(syntax.statements);
    for (const Definition& function : syntax.definitions) visit(function.body);
}

std::vector<const Definition*> Callees::named(std::string_view name) const {
    std::vector<const Definition*> found;
    const auto [first, last] = known_.named.equal_range(name);
    for (auto one = first; one != last; ++one) found.push_back(one->second);
    return found;
}

bool Callees::calls_value(const Term& call) const {
    if (call[0].kind == Term::Kind::name) return known_.variables.contains(call[0].name());
    return call[0].kind != Term::Kind::attribute;
}

bool Callees::is_indirect(const Term& call) const {
    if (calls_value(call)) return true;
    if (call[0].kind == Term::Kind::name && known_.named.contains(call[0].name())) return false;
    // An operation may call a function that it is given.
    return std::any_of(call.children.begin() + 1, call.children.end(),
                       [&](const Term& argument) { return may_be_function(argument); });
}

bool Callees::may_be_function(const Term& argument) const {
    if (argument.kind == Term::Kind::function) return true;
    if (argument.kind == Term::Kind::name) return known_.named.contains(argument.name());
    return std::ranges::any_of(argument.children, [&](const Term& part) {
        return argument.kind != Term::Kind::call && may_be_function(part);
    });
}

void Callees::visit(const Block& block) {
    for (const Statement& statement : block) {
        check_job();
        const std::vector<Term>& terms = statement.terms;
        const std::size_t targets = statement.kind == Statement::Kind::assignment ? terms.size() - 1
                                    : statement.kind == Statement::Kind::for_loop ? 1
                                                                                  : 0;
        const bool defines =
            targets == 1 && terms[1].function != nullptr && terms[1].function->is_bound;
        for (std::size_t i = 0; i < targets && !defines; ++i) {
            for_each_target(terms[i], [&](const Term& target) {
                if (target.kind != Term::Kind::name) return visit(target);
                known_.variables.insert(target.name());
            });
        }
        for (std::size_t i = targets; i < terms.size(); ++i) visit(terms[i]);
        for (const Block& inner : statement.blocks) visit(inner);
    }
}

void Callees::visit(const Term& term, bool is_called) {
    const bool has_name = term.kind == Term::Kind::name || term.kind == Term::Kind::attribute;
    if (has_name && term.name() == "grad") {
        known_.mentions_grad = true;
        known_.hands_on_grad = known_.hands_on_grad || !is_called;
    }
    if (term.kind == Term::Kind::name && !is_called) {
        for (const Definition* function : named(term.name())) known_.handed_on.insert(function);
    }
    if (term.kind == Term::Kind::for_clause) {
        for_each_target(term[0],
                        [&](const Term& one) { known_.variables.insert(root_name(one)->name()); });
    }
    for (const Term& child : term.children) {
        visit(child, term.kind == Term::Kind::call && &child == &term[0]);
    }
}

}  // namespace eindb::language
