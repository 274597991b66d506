#include "server/request/running_requests.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <random>
#include <utility>

#include "core/base/utf8.h"
#include "server/base/text.h"
#include "server/base/url.h"

namespace eindb::server {
namespace {

constexpr std::size_t max_request_id_bytes = 200;
constexpr std::size_t shown_program_bytes = 200;

}  // namespace

std::string request_id(const http::Exchange& exchange) {
    const std::string_view given = exchange.header("X-Request-Id").value_or("");
    const auto is_visible = [](char letter) { return letter > ' ' && letter < 0x7f; };
    if (!given.empty() && given.size() <= max_request_id_bytes &&
        std::ranges::all_of(given, is_visible)) {
        return std::string(given);
    }
    // The random start keeps an id from naming another request after a restart.
    static std::atomic<std::uint64_t> next = std::uint64_t{std::random_device()()} << 16U;
    return fmt::format("{:012x}", next.fetch_add(1, std::memory_order_relaxed));
}

RunningRequests::Entry::Entry(RunningRequests& all, http::Exchange& exchange, Identity identity)
    : all_(&all), exchange_(&exchange), identity_(std::move(identity)) {
    reset_progress(*exchange.job().account());
    std::list<Entry*> own{this};
    place_ = own.begin();
    const std::lock_guard lock(all.mutex_);
    all.entries_.splice(all.entries_.end(), own);
}

RunningRequests::Entry::~Entry() {
    const std::lock_guard lock(all_->mutex_);
    all_->entries_.erase(place_);
    // The job goes on to the connection's next request.
    exchange_->job().set_interrupted(false);
}

void RunningRequests::Entry::set_program(std::string_view text) {
    text = trim(text).substr(0, shown_program_bytes);
    std::string start(text.substr(0, valid_utf8_bytes(text)));
    const std::lock_guard lock(all_->mutex_);
    program_ = std::move(start);
}

void RunningRequests::Entry::set_parked(http::Parked::Wake wake) {
    const std::lock_guard lock(all_->mutex_);
    wake_ = std::move(wake);
    if (wake_ && is_cancelled_) wake_();
}

void RunningRequests::Entry::make_final() {
    const std::lock_guard lock(all_->mutex_);
    is_final_ = true;
    exchange_->job().set_interrupted(false);
}

bool RunningRequests::Entry::matches(const Filter& filter) const {
    return !is_withdrawn_ && &exchange_->job() != Job::current() &&
           (!filter.id || *filter.id == identity_.id) &&
           (!filter.owner || *filter.owner == identity_.owner);
}

RunningRequest RunningRequests::Entry::describe() const {
    const JobAccount& account = *exchange_->job().account();
    return {
        .id = identity_.id,
        .author = identity_.author,
        .route = std::string(identity_.route),
        .method = std::string(exchange_->method()),
        .path = std::string(split_target(exchange_->target()).path),
        .peer = std::string(exchange_->peer()),
        .program = program_,
        .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
        .is_waiting = account.waits > 0 || wake_ != nullptr,
        .progress = progress_of(account)};
}

std::vector<RunningRequest> RunningRequests::list(const Filter& filter) const {
    std::vector<RunningRequest> found;
    const std::lock_guard lock(mutex_);
    for (const Entry* entry : entries_) {
        if (entry->matches(filter)) found.push_back(entry->describe());
    }
    return found;
}

bool RunningRequests::cancel(const Filter& filter) {
    bool found = false;
    const std::lock_guard lock(mutex_);
    for (Entry* entry : entries_) {
        if (!entry->matches(filter)) continue;
        found = true;
        if (entry->is_final_) continue;
        entry->is_cancelled_ = true;
        entry->exchange_->job().set_interrupted(true);
        if (entry->wake_) entry->wake_();
    }
    return found;
}

}  // namespace eindb::server
