#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "storage/commit/store.h"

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

    /// While the result lives, no segment file is rewritten or removed.
    std::shared_ptr<void> freeze_segments();

private:
    enum class Pace : std::uint8_t { lazy, eager };

    void run();
    void round(Pace pace);
    void sweep_tensors();
    void erase_abandoned_pages();
    void remove_unneeded_files();
    void compact_segments(Pace pace);
    void compact_segment(std::uint32_t segment);
    void compact_catalog(Pace pace);
    void warn(const std::string& message);

    Store& store_;
    std::function<void()> before_round_;

    std::mutex round_mutex_;
    /// When each segment that is worth rewriting will have been so for long enough.
    std::map<std::uint32_t, Clock::time_point> compaction_times_;
    std::uint64_t last_logged_bytes_ = 0;
    std::string last_warning_;

    /// Held while segment files change.
    std::mutex files_mutex_;
    std::atomic<int> freezes_ = 0;

    std::mutex stop_mutex_;
    std::condition_variable stop_requested_;
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

}  // namespace eindb::storage
