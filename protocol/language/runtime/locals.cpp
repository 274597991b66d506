#include "protocol/language/runtime/locals.h"

#include <algorithm>
#include <limits>

#include "core/graph/walk.h"
#include "core/plan/plan.h"
#include "core/value/tensors_in.h"

namespace eindb::language {

std::size_t dense_bytes(const Expr& x) {
    const std::optional<Index> bytes = try_byte_count(x.dtype(), x.shape());
    return static_cast<std::size_t>(bytes.value_or(std::numeric_limits<Index>::max()));
}

/// Together, so that they share their work. Which of them failed is then found one by one.
std::vector<Expr> Locals::hold_pending(const std::vector<Pending>& groups) {
    std::vector<Expr> all;
    for (const Pending& group : groups) {
        all.insert(all.end(), group.tensors.begin(), group.tensors.end());
    }
    if (all.empty()) return all;
    try {
        hold(all);
    } catch (const Error&) {
        for (const Pending& group : groups) {
            at_position(group.position, [&] { hold(group.tensors); });
        }
    }
    return all;
}

Locals::Local* Locals::find(const std::string& name) {
    const auto found = locals_.find(name);
    return found == locals_.end() ? nullptr : &found->second;
}

void Locals::bind(const std::string& name, Value value, Position position) {
    locals_[name] = {.value = std::move(value), .position = position};
}

void Locals::keep_only(std::span<const std::string> names) {
    std::erase_if(locals_, [&](const auto& local) {
        return !std::ranges::binary_search(names, local.first);
    });
}

std::vector<std::string> Locals::names() const {
    std::vector<std::string> names;
    names.reserve(locals_.size());
    for (const auto& local : locals_) names.push_back(local.first);
    std::sort(names.begin(), names.end());
    return names;
}

std::size_t Locals::bytes() const {
    std::size_t total = 0;
    for (const auto& local : locals_) total += sizeof(Local) + local.second.value.bulk().bytes;
    return total;
}

std::vector<Expr> Locals::tensors() const {
    std::vector<Expr> all;
    for (const auto& local : locals_) collect_tensors(local.second.value, all);
    return all;
}

std::vector<Expr> Locals::hold_carried(const Statement& loop) {
    std::vector<Pending> groups;
    for (const std::string& name : loop.carried) {
        Local* local = find(name);
        if (local == nullptr) continue;
        Pending group{std::exchange(local->added, {}), local->position};
        if (std::exchange(local->is_all_new, false)) collect_tensors(local->value, group.tensors);
        std::erase_if(group.tensors,
                      [](const Expr& x) { return x.node().held() && x.node().inputs().empty(); });
        if (!group.tensors.empty()) groups.push_back(std::move(group));
    }
    return hold_pending(groups);
}

void Locals::forget_history(const std::vector<Expr>& held,
                            const std::function<std::vector<Expr>()>& targets,
                            std::uint64_t spared) {
    if (!targets) {
        for (const Expr& x : held) {
            if (!x.node().inputs().empty() && x.node().serial() > spared) x.node().sever();
        }
        return;
    }
    // Computing a tensor takes as long as visiting some dozens of nodes, and one more for each KiB.
    for (const Expr& x : held) work_since_walk_ += 32 + std::min(dense_bytes(x) / 1024, last_walk_);
    if (held.empty() || work_since_walk_ < last_walk_) return;

    last_walk_ = eindb::forget_history(tensors(), targets(), spared) + bytes() / 1024;
    work_since_walk_ = 0;
}

}  // namespace eindb::language
