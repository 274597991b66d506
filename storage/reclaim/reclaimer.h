#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "storage/reclaim/segment_cleaner.h"

namespace eindb::storage {

/// The background thread that gives space back to the disk.
class Reclaimer {
public:
    /// `before_round` runs on that thread, to end what has expired.
    Reclaimer(Store& store, std::function<void()> before_round);
    ~Reclaimer();
    Reclaimer(const Reclaimer&) = delete;
    Reclaimer& operator=(const Reclaimer&) = delete;

    /// Runs a round on the caller's thread, putting nothing off.
    void reclaim_now();

private:
    enum class Pace : std::uint8_t { lazy, eager };
    /// How things stood before a compaction of the catalog that found no room.
    struct Setback {
        std::uint64_t garbage_bytes = 0;
        std::uint64_t usable_bytes = 0;
        Seconds pause{};
        Clock::time_point next_try;
    };

    void run();
    void round(Pace pace);
    void sweep_tensors();
    void erase_abandoned_pages();
    void expire_receipts(Pace pace);
    void clean_segments(Urgency urgency);
    void note_setback(std::uint64_t garbage_bytes, std::uint64_t usable_bytes);
    bool is_worth_retrying(const Setback& setback) const;
    void compact_catalog(Urgency urgency);
    void warn(const std::string& message);

    Store& store_;
    std::function<void()> before_round_;

    std::mutex round_mutex_;
    SegmentCleaner cleaner_{store_};
    std::uint64_t last_logged_bytes_ = 0;
    std::optional<Setback> setback_;
    Clock::time_point next_expiry_;
    std::string last_warning_;

    std::stop_source stop_;
    std::thread thread_;
};

}  // namespace eindb::storage
