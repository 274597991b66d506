#include "server/request/contexts.h"

#include <optional>

#include "core/base/job.h"
#include "protocol/language/namespace.h"
#include "storage/base/clock.h"
#include "storage/base/crypto.h"

namespace eindb::server {

struct Contexts::Entry {
    std::string owner;
    Clock::duration ttl{};
    Clock::time_point last_use = Clock::now();
    bool is_borrowed = false;
    language::Namespace locals;

    bool has_expired() const { return !is_borrowed && last_use + ttl <= Clock::now(); }
};

Contexts::Contexts(std::size_t limit)
    : limit_(limit), expirer_([this](const std::stop_token& stop) { expire_until(stop); }) {}

Contexts::~Contexts() = default;

std::string Contexts::create(std::string_view owner, double ttl_seconds) {
    const auto entry = std::make_shared<Entry>();
    entry->owner = owner;
    entry->ttl =
        std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(ttl_seconds));
    std::string id = storage::random_id();
    const std::lock_guard lock(mutex_);
    if (table_.size() >= limit_) {
        fail(ErrorCode::busy, "{} contexts are open, which is the limit", table_.size());
    }
    table_[id] = entry;
    return id;
}

Contexts::Table::iterator Contexts::find(std::string_view id, std::string_view owner) {
    const auto found = table_.find(id);
    if (found == table_.end() || found->second->owner != owner || found->second->has_expired()) {
        fail(ErrorCode::not_found,
             "there is no context '{:.100}'; one ends when it is idle, and with the server", id);
    }
    return found;
}

std::shared_ptr<language::Namespace> Contexts::borrow(std::string_view id, std::string_view owner) {
    std::optional<Job::Wait> wait;
    std::unique_lock lock(mutex_);
    while (find(id, owner)->second->is_borrowed) {
        if (!wait) wait.emplace();
        given_back_.wait_for(lock, std::chrono::milliseconds(50));
        check_job();
    }
    const std::shared_ptr<Entry> entry = find(id, owner)->second;
    entry->is_borrowed = true;
    lock.unlock();
    return {&entry->locals, [this, entry](language::Namespace* /*locals*/) { give_back(*entry); }};
}

void Contexts::give_back(Entry& entry) {
    entry.locals.forget_run();
    const std::lock_guard lock(mutex_);
    entry.is_borrowed = false;
    entry.last_use = Clock::now();
    given_back_.notify_all();
}

void Contexts::end(std::string_view id, std::string_view owner) {
    // Declared before the lock, so that its locals are released after it.
    Table::node_type ended;
    const std::lock_guard lock(mutex_);
    ended = table_.extract(find(id, owner));
}

void Contexts::end_all_of(std::string_view owner) {
    end_if([&](const Entry& entry) { return entry.owner == owner; });
}

void Contexts::end_if(const std::function<bool(const Entry&)>& is_over) {
    // Declared before the lock, since freeing their locals may take long.
    Table ended;
    const std::lock_guard lock(mutex_);
    for (auto entry = table_.begin(); entry != table_.end();) {
        const auto current = entry++;
        if (is_over(*current->second)) ended.insert(table_.extract(current));
    }
}

std::size_t Contexts::count() const {
    const std::lock_guard lock(mutex_);
    return table_.size();
}

void Contexts::expire_until(const std::stop_token& stop) {
    while (storage::pause_for(std::chrono::seconds(1), stop)) end_if(&Entry::has_expired);
}

}  // namespace eindb::server
