#include "core/memory/reservation.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/memory/arena.h"
#include "core/memory/cache.h"

namespace eindb {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<std::size_t> live_buffer_bytes = 0;
std::atomic<std::size_t> claimed_bytes = 0;

struct BufferDeleter {
    std::size_t bytes;
    Reservation reservation;

    void operator()(std::byte* memory) {
        arena::release(memory, bytes);
        live_buffer_bytes -= bytes;
        reservation = {};
    }
};

Buffer make_buffer(std::size_t bytes, Reservation reservation) {
    std::byte* memory = arena::allocate(bytes);
    live_buffer_bytes += bytes;
    return {memory, BufferDeleter{bytes, std::move(reservation)}};
}

/// A job that requires no more than this never waits, so that small requests pass large ones.
std::size_t petty_bytes() { return Reservation::capacity() / 128; }

bool try_claim(std::size_t bytes, std::size_t limit = Reservation::capacity()) {
    if (bytes > limit) return false;
    std::size_t before = claimed_bytes;
    do {
        if (before > limit - bytes) return false;
    } while (!claimed_bytes.compare_exchange_weak(before, before + bytes));
    return true;
}

/// The jobs that wait for memory, in the order in which they came.
class WaitingLine {
public:
    using Account = std::shared_ptr<JobAccount>;

    /// Claims `bytes` for the job with this account. False if it gives up.
    bool claim(std::size_t bytes, const Account& account) {
        std::optional<Job::Wait> wait;
        std::unique_lock lock(mutex_);
        const Ticket ticket(*this);
        for (auto stuck_since = Clock::now(); !try_claim(bytes); check_job()) {
            if (!may_overdraw(account, ticket)) {
                stuck_since = Clock::now();
            } else if (try_claim(bytes, overdraft_limit())) {
                overdrawer_ = account;
                break;
            } else if (Clock::now() - stuck_since > patience) {
                return false;
            }
            if (!wait) wait.emplace();
            // Nothing signals a cancellation, or that the overdrawer has begun to wait.
            changed_.wait_for(lock, std::chrono::milliseconds(20));
        }
        account->required_bytes += bytes;
        // A job that seemed to be waiting still would lose its overdraft at once.
        wait.reset();
        return true;
    }

    void wake() { changed_.notify_all(); }

private:
    class Ticket {
    public:
        explicit Ticket(WaitingLine& line) : line_(line) { line_.tickets_.push_back(this); }
        ~Ticket() {
            std::erase(line_.tickets_, this);
            line_.wake();
        }
        Ticket(const Ticket&) = delete;
        Ticket& operator=(const Ticket&) = delete;

    private:
        WaitingLine& line_;
    };

    /// Only jobs that wait, for a lock or a slow client, can hold up an overdraft this long.
    static constexpr std::chrono::seconds patience{30};

    /// Room for one job's claims on top of a full account, and for petty ones.
    static std::size_t overdraft_limit() {
        return 2 * Reservation::capacity() + Reservation::capacity() / 8;
    }

    bool may_overdraw(const Account& account, const Ticket& ticket) const {
        if (overdrawer_ == account && account->required_bytes > petty_bytes()) return true;
        const bool is_in_use = overdrawer_ && overdrawer_->waits == 0 &&
                               overdrawer_->required_bytes > petty_bytes() &&
                               claimed_bytes > Reservation::capacity();
        return !is_in_use && tickets_.front() == &ticket;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<const Ticket*> tickets_;
    Account overdrawer_;
};

WaitingLine& waiting_line() {
    // Never destroyed, since other static objects may hold claims until the end.
    static auto* const instance = new WaitingLine;
    return *instance;
}

std::size_t mebibytes(std::size_t bytes) { return (bytes >> 20U) + (bytes % (1U << 20U) != 0); }

}  // namespace

Buffer allocate_buffer(std::size_t bytes) { return make_buffer(bytes, {}); }

Buffer allocate_buffer(Reservation reservation) {
    const std::size_t bytes = reservation.bytes();
    return make_buffer(bytes, std::move(reservation));
}

std::size_t buffer_bytes_in_use() { return live_buffer_bytes; }

Reservation::~Reservation() {
    if (bytes_ == 0) return;
    claimed_bytes -= bytes_;
    if (account_) account_->required_bytes -= bytes_;
    waiting_line().wake();
}

std::optional<Reservation> Reservation::attempt(std::size_t bytes) {
    if (!try_claim(bytes)) return std::nullopt;
    cache::trim();
    return Reservation(bytes);
}

Reservation Reservation::require(std::size_t bytes, std::string_view purpose) {
    const Job* job = Job::current();
    const std::size_t held = job != nullptr ? job->account()->required_bytes.load() : 0;
    if (bytes > capacity() - std::min(held, capacity())) {
        fail(ErrorCode::too_large,
             "{} needs {} MiB in memory at once{}, but there is room for {} MiB (half of --memory)",
             purpose, mebibytes(bytes),
             bytes > capacity()
                 ? ""
                 : fmt::format(", beside {} MiB that the request holds", mebibytes(held)),
             mebibytes(capacity()));
    }
    if (job != nullptr && held + bytes <= petty_bytes()) {
        claimed_bytes += bytes;
        job->account()->required_bytes += bytes;
    } else if (!(job != nullptr ? waiting_line().claim(bytes, job->account()) : try_claim(bytes))) {
        fail(ErrorCode::busy, "{} needs {} MiB in memory at once, and other work holds it now",
             purpose, mebibytes(bytes));
    }
    Reservation reservation(bytes);
    if (job != nullptr) reservation.account_ = job->account();
    cache::trim();
    return reservation;
}

void Reservation::resize(std::size_t bytes, std::string_view purpose) {
    if (bytes > bytes_) {
        Reservation more = require(bytes - bytes_, purpose);
        bytes_ += std::exchange(more.bytes_, 0);
        account_ = more.account_;
    } else {
        Reservation excess(std::exchange(bytes_, bytes) - bytes);
        excess.account_ = account_;
    }
}

std::size_t Reservation::capacity() { return settings().memory_bytes / 2; }
std::size_t Reservation::claimed() { return claimed_bytes; }

}  // namespace eindb
