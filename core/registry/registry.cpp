#include "core/registry/registry.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/registry/families.h"
#include "core/registry/numpy_names.h"

namespace eindb {
namespace {

bool same_letter(char a, char b) {
    return std::tolower(static_cast<unsigned char>(a)) ==
           std::tolower(static_cast<unsigned char>(b));
}

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    const std::size_t width = b.size() + 1;
    std::vector<std::size_t> table((a.size() + 1) * width);
    const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& {
        return table[i * width + j];
    };
    for (std::size_t j = 0; j <= b.size(); ++j) at(0, j) = j;
    for (std::size_t i = 1; i <= a.size(); ++i) {
        at(i, 0) = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replace = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
            at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + replace});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
            }
        }
    }
    return table.back();
}

}  // namespace

Value Function::operator()(Arguments arguments, Environment& environment) const {
    try {
        Value result = operation.run(Call(signature.bind(std::move(arguments)), environment));
        // As in NumPy, whatever an operation makes of a Python number has a dtype of its own.
        const auto* x = result.get<Expr>();
        if (x != nullptr && x->is_weak()) return cast(*x, x->dtype());
        return result;
    } catch (const Error& error) {
        const std::string_view message = error.what();
        const std::string& name = operation.name;
        // A private helper's name would mean nothing to the reader.
        if (name.starts_with('_')) throw;
        for (const char* after : {":", "(", " is not defined"}) {
            if (message.starts_with(name + after)) throw;
        }
        throw Error(error.code(), fmt::format("{}: {}", name, message), error.position());
    }
}

Registry::Registry(std::vector<Family> families) {
    for (Family& family : families) {
        for (Operation& operation : family.operations) {
            Signature signature(operation.signature);
            add({std::move(operation), std::move(signature), family.title});
        }
    }
}

Registry::Registry(Registry base, std::vector<Function> more) : Registry(std::move(base)) {
    for (Function& function : more) add(std::move(function));
}

void Registry::add(Function function) {
    const auto claim = [&](const std::string& name) {
        if (!positions_.emplace(name, functions_.size()).second) {
            fail(ErrorCode::internal, "internal error: two operations are named '{}'", name);
        }
    };
    claim(function.operation.name);
    for (const std::string& alias : function.operation.aliases) claim(alias);
    functions_.push_back(std::move(function));
}

const Function* Registry::find(std::string_view name) const {
    auto found = positions_.find(name);
    if (found == positions_.end() && std::ranges::count(numpy_homonyms, name) == 0) {
        found = positions_.find(without_numpy_prefix(name));
    }
    return found == positions_.end() ? nullptr : &functions_[found->second];
}

const Function& Registry::at(std::string_view name) const {
    if (const Function* function = find(name)) return *function;
    fail_no_operation(name, names());
}

std::vector<std::string> Registry::names() const {
    std::vector<std::string> names;
    names.reserve(positions_.size());
    for (const auto& entry : positions_) names.push_back(entry.first);
    return names;
}

const Registry& registry() {
    static const Registry instance(tensor_families());
    return instance;
}

void fail_no_operation(std::string_view name, const std::vector<std::string>& candidates) {
    fail(ErrorCode::bad_request, "there is no operation named '{:.100}'{}", name,
         operation_advice(name, candidates));
}

std::string operation_advice(std::string_view name, const std::vector<std::string>& candidates) {
    const std::string_view bare = without_numpy_prefix(name);
    const std::optional<std::string_view> reason = why_lacking(bare);
    return reason ? fmt::format("; NumPy has that name, but eindb lacks it: {}", *reason)
                  : suggestion(bare, candidates);
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
    constexpr std::size_t longest_name = 255;
    if (name.size() > longest_name) return "";
    // One slip is allowed for every three letters; any two single letters would be that near.
    std::size_t bound = (name.size() + 1) / 3 + 1;
    const std::string* nearest = nullptr;
    for (const std::string& candidate : candidates) {
        const auto [shorter, longer] = std::minmax({name.size(), candidate.size()});
        if (longer - shorter >= bound) continue;
        if (const std::size_t distance = edit_distance(name, candidate); distance < bound) {
            bound = distance;
            nearest = &candidate;
        }
    }
    return nearest == nullptr ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

}  // namespace eindb
