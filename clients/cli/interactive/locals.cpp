#include "clients/cli/interactive/locals.h"

#include <algorithm>

namespace eindb::cli {

namespace {

bool overlap(const Names& some, const Names& others) {
    return std::any_of(some.begin(), some.end(),
                       [&](const std::string& name) { return others.contains(name); });
}

/// Turns the names that are needed after `statement` into those needed before it.
void step_back(Names& needed, const ShellStatement& statement) {
    for (const std::string& name : statement.binds) needed.erase(name);
    needed.insert(statement.reads.begin(), statement.reads.end());
}

}  // namespace

Names ShellLocals::bound() const {
    Names names;
    for (const ShellStatement& kept : kept_) names.insert(kept.binds.begin(), kept.binds.end());
    return names;
}

std::string ShellLocals::prelude(const std::vector<ShellStatement>& statements) const {
    Names needed;
    for (std::size_t i = statements.size(); i-- > 0;) step_back(needed, statements[i]);
    std::string text;
    for (std::size_t i = kept_.size(); i-- > 0;) {
        if (!overlap(kept_[i].changes, needed)) continue;
        text.insert(0, kept_[i].text + "\n");
        step_back(needed, kept_[i]);
    }
    return text;
}

Names ShellLocals::remember(const std::vector<ShellStatement>& statements) {
    Names lost;
    for (const ShellStatement& statement : statements) {
        if (statement.may_write || overlap(statement.reads, lost)) {
            lost.merge(forget(statement.changes));
        } else if (!statement.changes.empty()) {
            kept_.push_back(statement);
            for (const std::string& name : statement.binds) lost.erase(name);
        }
    }
    return lost;
}

Names ShellLocals::forget(Names names) {
    const auto is_affected = [&](const ShellStatement& kept) {
        return overlap(kept.changes, names) || overlap(kept.reads, names);
    };
    while (true) {
        const auto affected = std::find_if(kept_.begin(), kept_.end(), is_affected);
        if (affected == kept_.end()) return names;
        names.merge(affected->changes);
        kept_.erase(affected);
    }
}

}  // namespace eindb::cli
