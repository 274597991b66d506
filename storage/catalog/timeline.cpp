#include "storage/catalog/timeline.h"

#include <algorithm>

#include "core/base/settings.h"
#include "storage/base/crypto.h"

namespace eindb::storage {
namespace {

std::size_t head_weight(const std::string& name, const VersionPtr& version) {
    return 128 + name.size() + (version ? 512 + version->attrs.size() : 0);
}

}  // namespace

VersionPtr version_named(const RowStore& rows, std::string_view name, std::uint64_t commit) {
    const auto [tensor, since] = tensor_named(rows, name, commit);
    if (tensor == 0) return nullptr;
    std::optional<Version> found = version_at(rows, tensor, commit);
    if (!found) throw Corruption("the catalog has its name but not its version");
    found->named_at = since;
    return std::make_shared<const Version>(std::move(*found));
}

Timeline::Pin::~Pin() {
    if (timeline_ == nullptr) return;
    const std::lock_guard lock(timeline_->mutex_);
    if (--entry_->second == 0) timeline_->pins_.erase(entry_);
}

Counters Timeline::last() const {
    const std::lock_guard lock(mutex_);
    return last_;
}

Timeline::Pin Timeline::pin_latest() {
    const std::lock_guard lock(mutex_);
    return add_pin(last_.commit);
}

Timeline::Pin Timeline::pin(std::uint64_t commit, std::uint64_t tensor) {
    const std::lock_guard lock(mutex_);
    return add_pin(commit, tensor);
}

Timeline::Pin Timeline::add_pin(std::uint64_t commit, std::uint64_t tensor) {
    const auto entry = pins_.try_emplace({tensor, commit}).first;
    ++entry->second;
    return {*this, entry};
}

bool Timeline::is_held(std::uint64_t commit, std::uint64_t tensor) const {
    const std::lock_guard lock(mutex_);
    return pins_.contains({every_tensor, commit}) || pins_.contains({tensor, commit}) ||
           snapshots_.contains(commit);
}

Timeline::HeldCommits Timeline::held_commits(std::uint64_t tensor) const {
    std::unique_lock lock(mutex_);
    std::vector<std::uint64_t> commits{last_.commit};
    for (const std::uint64_t pinned : {every_tensor, tensor}) {
        const auto end = pins_.lower_bound({pinned + 1, 0});
        for (auto pin = pins_.lower_bound({pinned, 0}); pin != end; ++pin) {
            commits.push_back(pin->first.second);
        }
    }
    for (const auto& [commit, snapshot] : snapshots_) commits.push_back(commit);
    const std::shared_ptr<const Holds> durable = holds_;
    lock.unlock();
    std::sort(commits.begin(), commits.end());
    return {std::move(commits), durable->commits_of(tensor)};
}

std::shared_ptr<const Holds> Timeline::holds() const {
    const std::lock_guard lock(mutex_);
    return holds_;
}

std::shared_ptr<const Holds> Timeline::holds_after(const std::vector<Binding>& bindings) const {
    std::shared_ptr<const Holds> before = holds();
    std::optional<Holds::ByName> after;
    for (const auto& [name, document] : bindings) {
        if (!Hold::is_document(name)) continue;
        if (!after) after = before->all();
        after->erase(name);
        if (document) after->emplace(name, Hold::decode(document->attrs, document->commit));
    }
    if (!after) return before;
    return std::make_shared<Holds>(rows_, std::move(*after), before.get());
}

std::vector<Timeline::PinnedState> Timeline::pinned_states() const {
    const std::lock_guard lock(mutex_);
    std::vector<PinnedState> states;
    states.reserve(pins_.size());
    for (const auto& [state, count] : pins_) states.push_back(state);
    return states;
}

VersionPtr Timeline::find(std::string_view name, std::uint64_t commit) {
    const std::string key(name);
    {
        const std::lock_guard lock(mutex_);
        const auto head = heads_.find(key);
        if (head != heads_.end() && head->second.since <= commit) return head->second.version;
    }
    VersionPtr version = version_named(rows_, name, commit);
    const std::lock_guard lock(mutex_);
    if (commit == last_.commit) remember(key, version);
    return version;
}

void Timeline::remember(const std::string& name, VersionPtr version) {
    if (const auto old = heads_.find(name); old != heads_.end()) {
        head_bytes_ -= head_weight(name, old->second.version);
        heads_.erase(old);
    }
    if (head_bytes_ > settings().memory_bytes / 64) {
        heads_.clear();
        head_bytes_ = 0;
    }
    head_bytes_ += head_weight(name, version);
    heads_[name] = {std::move(version), last_.commit};
}

Timeline::Pin Timeline::publish(const Counters& counters, const std::vector<Binding>& bindings) {
    std::shared_ptr<const Holds> durable = holds_after(bindings);
    std::vector<std::string_view> names;
    for (const auto& [name, version] : bindings) {
        if (!is_document(name)) names.emplace_back(name);
    }
    feed_.record(counters.commit, names);

    std::unique_lock lock(mutex_);
    last_ = counters;
    holds_.swap(durable);
    for (const auto& [name, version] : bindings) remember(name, version);
    Pin pin = add_pin(last_.commit);
    lock.unlock();
    feed_.announce(counters.commit);
    return pin;
}

void Timeline::reset(const Counters& counters) {
    auto durable = std::make_shared<Holds>(rows_, Holds::load(rows_, counters.commit), nullptr);
    const std::lock_guard lock(mutex_);
    last_ = counters;
    holds_ = std::move(durable);
    heads_.clear();
    head_bytes_ = 0;
    feed_.reset(counters.commit);
}

std::pair<std::string, std::uint64_t> Timeline::create_snapshot(Seconds ttl, std::size_t limit,
                                                                std::string_view holder) {
    std::string id = random_id();
    const std::lock_guard lock(mutex_);
    erase_expired_snapshots();
    if (snapshots_.size() >= limit) {
        fail(ErrorCode::busy, "{} snapshots are open, which is the limit; end one first", limit);
    }
    snapshots_.emplace(last_.commit, Snapshot{id, std::string(holder), ttl, deadline_after(ttl)});
    return {std::move(id), last_.commit};
}

bool Timeline::end_snapshots(std::string_view holder, std::optional<std::string_view> id) {
    const std::lock_guard lock(mutex_);
    erase_expired_snapshots();
    return std::erase_if(snapshots_, [&](const auto& item) {
               return item.second.holder == holder && (!id || item.second.id == id);
           }) > 0;
}

bool Timeline::renew_snapshots(std::uint64_t commit) {
    const std::lock_guard lock(mutex_);
    bool renewed = mirrored_snapshots_.contains(commit);
    for (auto [item, end] = snapshots_.equal_range(commit); item != end; ++item) {
        if (item->second.expiry <= Clock::now()) continue;
        item->second.expiry = deadline_after(item->second.ttl);
        renewed = true;
    }
    return renewed;
}

std::optional<std::uint64_t> Timeline::first_snapshot_from(std::uint64_t commit) {
    const std::lock_guard lock(mutex_);
    std::optional<std::uint64_t> mirrored;
    if (const auto first = mirrored_snapshots_.lower_bound(commit);
        first != mirrored_snapshots_.end())
        mirrored = *first;
    for (auto item = snapshots_.lower_bound(commit); item != snapshots_.end(); ++item) {
        if (item->second.expiry > Clock::now())
            return std::min(item->first, mirrored.value_or(UINT64_MAX));
    }
    return mirrored;
}

void Timeline::mirror_snapshots(std::set<std::uint64_t> commits) {
    const std::lock_guard lock(mutex_);
    mirrored_snapshots_.swap(commits);
}

std::set<std::uint64_t> Timeline::snapshot_commits() const {
    const std::lock_guard lock(mutex_);
    std::set<std::uint64_t> commits = mirrored_snapshots_;
    for (const auto& [commit, snapshot] : snapshots_) commits.insert(commit);
    return commits;
}

std::size_t Timeline::snapshot_count() const {
    const std::lock_guard lock(mutex_);
    return snapshots_.size();
}

void Timeline::expire_snapshots() {
    const std::lock_guard lock(mutex_);
    erase_expired_snapshots();
}

void Timeline::erase_expired_snapshots() {
    const Clock::time_point now = Clock::now();
    std::erase_if(snapshots_, [&](const auto& item) { return item.second.expiry <= now; });
}

}  // namespace eindb::storage
