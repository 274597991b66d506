#include "protocol/language/syntax/callees.h"

#include <algorithm>

#include "core/base/job.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {

Callees::Callees(const Syntax& syntax, NamedFunctions earlier) : named_(std::move(earlier)) {
    for (const Definition& function : syntax.definitions) {
        if (function.is_bound) {
            named_.emplace(function.name, &function);
        } else {
            handed_on_.insert(&function);
        }
        for (const Parameter& one : function.parameters) variables_.insert(one.names[0]);
    }
    visit(syntax.statements);
    for (const Definition& function : syntax.definitions) visit(function.body);
}

std::vector<const Definition*> Callees::named(std::string_view name) const {
    std::vector<const Definition*> found;
    const auto [first, last] = named_.equal_range(name);
    for (auto one = first; one != last; ++one) found.push_back(one->second);
    return found;
}

bool Callees::is_indirect(const Term& call) const {
    const Term& callee = call[0];
    if (callee.kind == Term::Kind::name) {
        if (variables_.contains(callee.name())) return true;
        if (named_.contains(callee.name())) return false;
    } else if (callee.kind != Term::Kind::attribute) {
        return true;
    }
    // An operation may call a function that it is given.
    return std::any_of(call.children.begin() + 1, call.children.end(),
                       [&](const Term& argument) { return may_be_function(argument); });
}

bool Callees::may_be_function(const Term& argument) const {
    if (argument.kind == Term::Kind::function) return true;
    if (argument.kind == Term::Kind::name) return named_.contains(argument.name());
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
                variables_.insert(target.name());
            });
        }
        for (std::size_t i = targets; i < terms.size(); ++i) visit(terms[i]);
        for (const Block& inner : statement.blocks) visit(inner);
    }
}

void Callees::visit(const Term& term, bool is_called) {
    const bool has_name = term.kind == Term::Kind::name || term.kind == Term::Kind::attribute;
    if (has_name && term.name() == "grad") {
        mentions_grad_ = true;
        hands_on_grad_ = hands_on_grad_ || !is_called;
    }
    if (term.kind == Term::Kind::name && !is_called) {
        for (const Definition* function : named(term.name())) handed_on_.insert(function);
    }
    if (term.kind == Term::Kind::for_clause) {
        for_each_target(term[0],
                        [&](const Term& one) { variables_.insert(root_name(one)->name()); });
    }
    for (const Term& child : term.children) {
        visit(child, term.kind == Term::Kind::call && &child == &term[0]);
    }
}

}  // namespace eindb::language
