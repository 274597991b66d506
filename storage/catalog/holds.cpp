#include "storage/catalog/holds.h"

#include <algorithm>
#include <charconv>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>

namespace eindb::storage {

std::string Hold::document_key(std::string_view key) {
    return fmt::format("{}{}", key_prefix, key);
}

bool Hold::is_document(std::string_view name) {
    return storage::is_document(name) && name.substr(1).starts_with(key_prefix);
}

std::string Hold::encode() const {
    return fmt::format("{} {}", commit == own_commit ? "" : std::to_string(commit), prefix);
}

Hold Hold::decode(std::string_view text, std::uint64_t stored_at) {
    const std::size_t blank = text.find(' ');
    if (blank == std::string_view::npos) throw Corruption("a hold has no prefix");
    Hold hold{std::string(text.substr(blank + 1)), stored_at};
    if (blank > 0 && std::from_chars(text.data(), &text[blank], hold.commit).ptr != &text[blank])
        throw Corruption("a hold has no commit");
    return hold;
}

std::vector<std::uint64_t> Hold::tensors(const RowStore& rows) const {
    std::vector<std::uint64_t> ids;
    for_each_tenure(rows, prefix, commit, [&](const Tenure& tenure) {
        if (tenure.lasts()) ids.push_back(tenure.tensor);
    });
    return ids;
}

/// The holds on one prefix. Its names are read once for all of them, and only when they are first
/// needed, so that neither a commit nor start-up waits for that.
class Holds::Group {
public:
    Group(std::string prefix, std::vector<std::uint64_t> commits)
        : prefix_(std::move(prefix)), commits_(std::move(commits)) {}

    const std::vector<std::uint64_t>& commits() const { return commits_; }

    void add_commits_of(const RowStore& rows, std::uint64_t tensor,
                        std::vector<std::uint64_t>& commits) {
        const std::lock_guard lock(mutex_);
        if (!by_tensor_) by_tensor_ = read_names(rows);
        for (auto [item, end] = by_tensor_->equal_range(tensor); item != end; ++item) {
            commits.insert(commits.end(), item->second.begin(), item->second.end());
        }
    }

private:
    /// The stretches of `commits_` during which each tensor had a name under the prefix.
    using ByTensor = std::unordered_multimap<std::uint64_t, std::span<const std::uint64_t>>;

    ByTensor read_names(const RowStore& rows) const {
        ByTensor found;
        for_each_tenure(rows, prefix_, commits_.back(), [&](const Tenure& tenure) {
            const auto first = std::ranges::lower_bound(commits_, tenure.since);
            const auto last = std::ranges::lower_bound(commits_, tenure.until);
            if (first < last) found.emplace(tenure.tensor, std::span(first, last));
        });
        return found;
    }

    const std::string prefix_;
    const std::vector<std::uint64_t> commits_;
    std::mutex mutex_;
    std::optional<ByTensor> by_tensor_;
};

Holds::ByName Holds::load(const RowStore& rows, std::uint64_t commit) {
    ByName holds;
    const std::string prefix = document_name(Hold::key_prefix);
    for (const std::string& name : names_at(rows, prefix, "", SIZE_MAX, commit)) {
        const auto document = version_at(rows, tensor_named(rows, name, commit).tensor, commit);
        if (!document) throw Corruption("the catalog has a hold's name but not its text");
        holds.emplace(name, Hold::decode(document->attrs, document->commit));
    }
    return holds;
}

Holds::Holds(const RowStore& rows, ByName holds, const Holds* earlier)
    : rows_(rows), holds_(std::move(holds)) {
    std::map<std::string, std::vector<std::uint64_t>> by_prefix;
    for (const auto& [name, hold] : holds_) by_prefix[hold.prefix].push_back(hold.commit);
    for (auto& [prefix, commits] : by_prefix) {
        std::ranges::sort(commits);
        const bool is_same = earlier != nullptr && earlier->groups_.contains(prefix) &&
                             earlier->groups_.at(prefix)->commits() == commits;
        groups_[prefix] =
            is_same ? earlier->groups_.at(prefix) : std::make_shared<Group>(prefix, commits);
    }
}

std::vector<std::uint64_t> Holds::commits_of(std::uint64_t tensor) const {
    std::vector<std::uint64_t> commits;
    for (const auto& [prefix, group] : groups_) group->add_commits_of(rows_, tensor, commits);
    std::ranges::sort(commits);
    return commits;
}

}  // namespace eindb::storage
