// Which names each part of a program reads before it sets them, and which it sets.

#include <set>

#include "core/base/job.h"
#include "core/registry/numpy_names.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

using NameSet = std::set<std::string_view>;

/// The effect of some statements on names.
struct NameUses {
    NameSet read_first;     ///< Perhaps read while they have their earlier value.
    NameSet written_first;  ///< Perhaps written in place while they have their earlier value.
    NameSet changed;        ///< Perhaps bound or written.
    NameSet bound;          ///< Surely bound at the end.

    void read(std::string_view name) {
        if (!bound.contains(name)) read_first.insert(name);
    }

    /// Adds statements that may run next, or not at all.
    void then_perhaps(const NameUses& next) {
        for (const std::string_view name : next.read_first) read(name);
        for (const std::string_view name : next.written_first) {
            if (!bound.contains(name)) written_first.insert(name);
        }
        changed.insert(next.changed.begin(), next.changed.end());
    }
};

class NameAnalysis {
public:
    bool writes_by_name = false;

    void visit(Block& block, NameUses& uses) {
        for (Statement& statement : block) visit(statement, uses);
    }

private:
    void visit(Statement& statement, NameUses& uses) {
        check_job();
        const std::vector<Term>& terms = statement.terms;
        switch (statement.kind) {
            case Statement::Kind::assignment:
                read(terms.back(), uses);
                for (std::size_t i = 0; i + 1 < terms.size(); ++i) assign(terms[i], uses);
                break;
            case Statement::Kind::update:
                read(terms[1], uses);
                write_in_place(terms[0], uses);
                break;
            case Statement::Kind::branch: visit_branch(statement, uses); break;
            case Statement::Kind::for_loop:
            case Statement::Kind::while_loop: visit_loop(statement, uses); break;
            default:
                for (const Term& term : terms) read(term, uses);
        }
    }

    void visit_branch(Statement& branch, NameUses& uses) {
        for (const Term& condition : branch.terms) read(condition, uses);
        std::optional<NameSet> bound_by_all;
        for (Block& block : branch.blocks) {
            NameUses arm;
            visit(block, arm);
            uses.then_perhaps(arm);
            if (bound_by_all) {
                std::erase_if(arm.bound, [&](auto name) { return !bound_by_all->contains(name); });
            }
            bound_by_all = std::move(arm.bound);
        }
        const bool has_else = branch.blocks.size() > branch.terms.size();
        if (has_else) uses.bound.merge(*bound_by_all);
    }

    void visit_loop(Statement& loop, NameUses& uses) {
        NameUses body;
        if (loop.kind == Statement::Kind::for_loop) {
            read(loop.terms[1], uses);
            assign(loop.terms[0], body);
        } else {
            read(loop.terms[0], body);
        }
        visit(loop.blocks[0], body);
        for (const std::string_view name : body.read_first) {
            (body.changed.contains(name) ? loop.carried : loop.invariant).emplace_back(name);
        }
        uses.then_perhaps(body);
    }

    void assign(const Term& targets, NameUses& uses) {
        for_each_target(targets, [&](const Term& target) {
            if (target.kind != Term::Kind::name) return write_in_place(target, uses);
            uses.changed.insert(target.name());
            uses.bound.insert(target.name());
        });
    }

    void write_in_place(const Term& target, NameUses& uses) {
        read(target, uses);
        const std::string& name = root_name(target)->name();
        uses.changed.insert(name);
        if (!uses.bound.contains(name)) uses.written_first.insert(name);
    }

    void read(const Term& term, NameUses& uses) {
        if (term.kind == Term::Kind::name) return uses.read(term.name());
        if (term.kind == Term::Kind::comprehension) return read_comprehension(term, uses);
        if (term.kind == Term::Kind::call) note_call(term, uses);
        for (const Term& child : term.children) {
            const bool is_function = term.kind == Term::Kind::call && &child == &term[0] &&
                                     child.kind == Term::Kind::name;
            if (!is_function) read(child, uses);
        }
    }

    void read_comprehension(const Term& comprehension, NameUses& uses) {
        NameUses inside;
        for (std::size_t i = 1; i < comprehension.children.size(); ++i) {
            const Term& clause = comprehension[i];
            read(clause.children.back(), inside);
            if (clause.kind == Term::Kind::for_clause) assign(clause[0], inside);
        }
        read(comprehension[0], inside);
        uses.then_perhaps(inside);
    }

    void note_call(const Term& call, NameUses& uses) {
        if (const Term* object = changed_by_call(call)) {
            uses.changed.insert(root_name(*object)->name());
        }
        const std::string function = called_function(call);
        writes_by_name = writes_by_name || function == "save" || function == "append" ||
                         function == "rename" || function == "drop";
    }
};

}  // namespace

std::string called_function(const Term& call) {
    if (call[0].kind == Term::Kind::name) return call[0].name();
    return std::string(without_numpy_prefix(qualified_name(call[0])));
}

const Term* changed_by_call(const Term& call) {
    const Term& callee = call[0];
    const bool changes = callee.kind == Term::Kind::attribute && changes_object(callee.name()) &&
                         root_name(callee[0]) != nullptr;
    return changes ? &callee[0] : nullptr;
}

void analyse_names(Syntax& syntax) {
    NameAnalysis analysis;
    NameUses uses;
    analysis.visit(syntax.statements, uses);
    syntax.writes_by_name = analysis.writes_by_name;
    syntax.written_unless_local = {uses.written_first.begin(), uses.written_first.end()};
}

}  // namespace eindb::language
