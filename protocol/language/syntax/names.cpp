// Which names each part of a program reads before it sets them, and which it sets.

#include <algorithm>
#include <array>
#include <set>

#include "core/base/job.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

using NameSet = std::set<std::string_view>;

constexpr auto database_writers =
    std::to_array<std::string_view>({"save", "append", "rechunk", "rename", "drop"});

/// NumPy's functions that change their first argument. Ours give the changed value.
constexpr auto argument_writers =
    std::to_array<std::string_view>({"at", "copyto", "fill", "fill_diagonal", "place", "put",
                                     "put_along_axis", "putmask", "shuffle"});

bool is_among(std::string_view name, std::span<const std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// Whether `term` is `np`, something imported, or a chain of attributes from one.
bool is_module_path(const Term& term, const Syntax& syntax) {
    if (term.kind == Term::Kind::attribute) return is_module_path(term[0], syntax);
    if (term.kind != Term::Kind::name) return term.value.get<ObjectPtr>() != nullptr;
    return term.name() == "np" || syntax.imported.contains(term.name());
}

/// The argument that is given by one of these names, or null.
const Term* keyword_argument(const Term& call, std::initializer_list<std::string_view> names) {
    for (const Term& argument : call.children) {
        if (argument.kind == Term::Kind::keyword && is_among(argument.name(), names)) {
            return &argument[0];
        }
    }
    return nullptr;
}

const Term* written_by_call(const Term& call, const Syntax& syntax) {
    if (call.kind != Term::Kind::call || call[0].is_name("dict")) return nullptr;
    if (const Term* out = keyword_argument(call, {"out"})) {
        if (out->kind == Term::Kind::tuple && out->children.size() == 1) out = &(*out)[0];
        if (root_name(*out) != nullptr) return out;
    }
    const std::string_view name = callee_name(call);
    const bool partitions = name == "partition" && !calls_function(call, syntax);
    if (!partitions && !is_among(name, argument_writers)) return nullptr;
    const bool is_method = name != "at" && name != "shuffle" && !calls_function(call, syntax);
    if (!is_method && call.children.size() < 2) return nullptr;
    const Term* written = is_method ? &call[0][0] : &call[1];
    if (written->kind == Term::Kind::keyword) {
        written = keyword_argument(call, {"a", "arr", "dst", "x"});
    }
    return written != nullptr && root_name(*written) != nullptr ? written : nullptr;
}

std::vector<std::string> names_outside(const NameSet& names, const NameSet& scope) {
    std::vector<std::string> result;
    for (const std::string_view name : names) {
        if (!scope.contains(name)) result.emplace_back(name);
    }
    return result;
}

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
    /// With `callees`, to name a function in a loop is to read what it reads.
    NameAnalysis(Syntax& syntax, const Callees* callees) : syntax_(&syntax), callees_(callees) {}

    /// Fills in the function's lists of names, given those of the functions inside it.
    void describe(Definition& function) {
        NameUses uses;
        for (const Parameter& parameter : function.parameters) assigned_.insert(parameter.names[0]);
        visit(function.body, uses);
        uses.read_first.merge(called_);
        std::erase_if(captured_, [&](auto name) { return !assigned_.contains(name); });
        function.locals = {assigned_.begin(), assigned_.end()};
        function.captured = {captured_.begin(), captured_.end()};
        function.outer_names = names_outside(uses.read_first, assigned_);
        function.written_names = names_outside(uses.written_first, assigned_);
    }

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
            case Statement::Kind::expression:
                read(terms[0], uses);
                statement.written_argument =
                    calls_own(terms[0]) ? nullptr : written_by_call(terms[0], *syntax_);
                if (statement.written_argument) write_in_place(*statement.written_argument, uses);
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

    bool calls_own(const Term& term) const {
        return callees_ != nullptr && term.kind == Term::Kind::call &&
               term[0].kind == Term::Kind::name && !callees_->named(term[0].name()).empty();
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
        ++loops_;
        if (loop.kind == Statement::Kind::for_loop) {
            read(loop.terms[1], uses);
            assign(loop.terms[0], body);
        } else {
            read(loop.terms[0], body);
        }
        visit(loop.blocks[0], body);
        --loops_;
        loop.carried = loop.invariant = {};
        for (const std::string_view name : body.read_first) {
            (body.changed.contains(name) ? loop.carried : loop.invariant).emplace_back(name);
        }
        uses.then_perhaps(body);
    }

    void assign(const Term& targets, NameUses& uses, bool is_local = true) {
        for_each_target(targets, [&](const Term& target) {
            if (target.kind != Term::Kind::name) return write_in_place(target, uses);
            uses.changed.insert(target.name());
            uses.bound.insert(target.name());
            if (is_local) assigned_.insert(target.name());
        });
    }

    void write_in_place(const Term& target, NameUses& uses) {
        read(target, uses);
        const std::string& name = root_name(target)->name();
        uses.changed.insert(name);
        if (!uses.bound.contains(name)) uses.written_first.insert(name);
    }

    void read(const Term& term, NameUses& uses) {
        if (term.kind == Term::Kind::name) {
            uses.read(term.name());
            return read_through(term.name(), uses);
        }
        if (term.kind == Term::Kind::comprehension) return read_comprehension(term, uses);
        if (term.kind == Term::Kind::function) note_function(*term.function, uses);
        if (term.kind == Term::Kind::attribute && writes_database(term.name()) &&
            (term.name() != "append" || is_module_path(term[0], *syntax_))) {
            syntax_->writes_by_name = true;
        }
        if (term.kind == Term::Kind::call) note_call(term, uses);
        for (const Term& child : term.children) {
            const bool is_function = term.kind == Term::Kind::call && &child == &term[0] &&
                                     child.kind == Term::Kind::name;
            if (!is_function) read(child, uses);
        }
    }

    /// Reads what the functions of this name read, and those that they call.
    void read_through(std::string_view name, NameUses& uses) const {
        if (callees_ == nullptr || loops_ == 0) return;
        NameSet seen;
        for (std::vector pending{name}; !pending.empty();) {
            const std::vector<const Definition*> functions = callees_->named(pending.back());
            pending.pop_back();
            for (const Definition* function : functions) {
                check_job();
                for (const std::string& outer : function->outer_names) {
                    if (seen.insert(outer).second) pending.emplace_back(outer);
                }
            }
        }
        for (const std::string_view outer : seen) uses.read(outer);
    }

    void note_function(const Definition& function, NameUses& uses) {
        for (const std::string& name : function.outer_names) {
            captured_.insert(name);
            uses.read(name);
            read_through(name, uses);
        }
        for (const std::string& name : function.written_names) {
            if (!uses.bound.contains(name)) uses.written_first.insert(name);
        }
    }

    void read_comprehension(const Term& comprehension, NameUses& uses) {
        NameUses inside;
        for (std::size_t i = 1; i < comprehension.children.size(); ++i) {
            const Term& clause = comprehension[i];
            read(clause.children.back(), inside);
            if (clause.kind == Term::Kind::for_clause) assign(clause[0], inside, false);
        }
        read(comprehension[0], inside);
        uses.then_perhaps(inside);
    }

    void note_call(const Term& call, NameUses& uses) {
        if (const Term* object = changed_by_call(call)) {
            uses.changed.insert(root_name(*object)->name());
        }
        if (call[0].kind != Term::Kind::name) return;
        called_.insert(call[0].name());
        read_through(call[0].name(), uses);
        if (writes_database(call[0].name())) syntax_->writes_by_name = true;
    }

    Syntax* syntax_;
    const Callees* callees_;
    std::size_t loops_ = 0;
    /// The names that are bound anywhere, that are called, and that inner functions use.
    NameSet assigned_;
    NameSet called_;
    NameSet captured_;
};

}  // namespace

bool writes_database(std::string_view name) { return is_among(name, database_writers); }

bool calls_function(const Term& call, const Syntax& syntax) {
    return call[0].kind != Term::Kind::attribute || is_module_path(call[0][0], syntax);
}

const Term* changed_by_call(const Term& call) {
    const Term& callee = call[0];
    const bool changes = callee.kind == Term::Kind::attribute && changes_object(callee.name()) &&
                         root_name(callee[0]) != nullptr;
    return changes ? &callee[0] : nullptr;
}

void analyse_names(Syntax& syntax, const Callees& callees) {
    // What a loop carries depends on the names that all the functions use.
    for (Definition& function : syntax.definitions)
        NameAnalysis(syntax, nullptr).describe(function);
    if (syntax.is_library) return;
    for (Definition& function : syntax.definitions) {
        NameUses uses;
        NameAnalysis(syntax, &callees).visit(function.body, uses);
    }
    NameUses uses;
    NameAnalysis(syntax, &callees).visit(syntax.statements, uses);
    // `f = save` hands on the means to write.
    for (const std::string_view name : database_writers) {
        if (uses.read_first.contains(name)) uses.written_first.insert(name);
    }
    syntax.written_unless_local = {uses.written_first.begin(), uses.written_first.end()};
}

}  // namespace eindb::language
