#include "server/archive/archiver.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <filesystem>
#include <future>
#include <utility>

#include "server/archive/janitor.h"
#include "server/archive/shipper.h"
#include "server/base/log.h"
#include "storage/base/clock.h"

namespace eindb::server::archive {
namespace {

using namespace std::chrono_literals;
using storage::Clock;
using storage::Seconds;

constexpr Seconds point_interval = 1s;
constexpr Seconds longest_retry_delay = 8s;
/// For trouble that is unlikely to pass by itself. Any trouble is logged this often.
constexpr Seconds slow_retry_delay = 1min;
/// An upload that stands still for longer stops holding space in the data folder.
constexpr Seconds longest_stall = 1min;
/// How long starting waits for the place, and how long stopping does if that has been failing.
constexpr Seconds short_wait = 5s;

bool is_lasting(const std::exception& failure) {
    const auto* const error = dynamic_cast<const Error*>(&failure);
    return error == nullptr || error->code() != ErrorCode::busy;
}

void refuse_place_within(const std::string& data_folder, const std::string& place) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::path way = fs::relative(fs::absolute(place), fs::absolute(data_folder), ignored);
    if (way.empty() || *way.begin() == "..") return;
    fail(ErrorCode::bad_request, "the archive {} must lie outside the data folder", place);
}

class BackgroundArchiver final : public Archiver {
public:
    BackgroundArchiver(storage::Database& database, const storage::Options& folder,
                       const ArchiveOptions& options, Seconds patience)
        : database_(database),
          keep_(options.keep),
          patience_(patience),
          place_(open_place(options.place, {.stop = abort_.get_token()})) {
        if (!place_->location().starts_with("s3://")) {
            refuse_place_within(folder.folder, options.place);
        }
        auto survey = std::async(std::launch::async, [this] { shipper_.survey(); });
        // A follower may only be behind the archive for now.
        if (!folder.is_replica && survey.wait_for(short_wait) == std::future_status::ready) {
            try {
                survey.get();
            } catch (const PlaceFailure& failure) {
                note_failure(failure);
            }
        }
        shipping_ = std::async(std::launch::async, [this, survey = std::move(survey)] {
            if (survey.valid()) survey.wait();
            keep_shipping();
        });
        tidying_ = std::async(std::launch::async, [this] { keep_tidying(); });
    }

    ~BackgroundArchiver() override {
        closing_.request_stop();
        shipping_.wait_for(is_failing_ ? std::min(patience_, short_wait) : patience_);
        abort_.request_stop();
        shipping_.wait();
        tidying_.wait();
        const std::uint64_t last = database_.replication().position().commit;
        if (status().commit >= last) return;
        log::error(fmt::format("the server stops before the archive {} has commit {}",
                               place_->location(), last));
    }

    ArchiveStatus status() const override {
        const std::optional<Point> tip = shipper_.tip();
        const bool is_current =
            tip && tip->position.commit >= database_.replication().position().commit;
        return {.commit = tip ? tip->position.commit : 0,
                .lag_seconds = is_current ? 0 : Seconds(Clock::now() - current_at_.load()).count(),
                .is_healthy = tip && !is_failing_,
                .errors = errors_,
                .sent_bytes = shipper_.totals().sent_bytes,
                .copies = shipper_.totals().copies};
    }

private:
    void keep_shipping() {
        for (bool is_last = false; !is_last;) {
            is_last = closing_.stop_requested();
            storage::pause_for(ship_round(), closing_.get_token());
        }
    }

    /// Returns how long to pause.
    Seconds ship_round() {
        const Clock::time_point start = Clock::now();
        bool is_copying = false;
        try {
            shipper_.ship();
            current_at_ = start;
            // A copy gets at least half of the time, so that it ends under any load.
            is_copying = true;
            copy_for(std::max<Seconds>(Clock::now() - start, point_interval));
            note_success();
            return point_interval - (Clock::now() - start);
        } catch (const PlaceFailure& failure) {
            note_failure(failure);
            if (Clock::now() - progressed_at_ > longest_stall) shipper_.abandon();
            return std::min<Seconds>(point_interval + (Clock::now() - progressed_at_) / 4,
                                     longest_retry_delay);
        } catch (const std::exception& error) {
            note_failure(error);
            shipper_.abandon();
            if (!is_copying) return is_lasting(error) ? slow_retry_delay : longest_retry_delay;
            // Changes may well go on when a copy cannot, because an old block is damaged.
            next_copy_at_ = Clock::now() + 1h;
            return point_interval;
        }
    }

    void copy_for(Seconds duration) {
        const Clock::time_point start = Clock::now();
        if (start < next_copy_at_) return;
        while (!closing_.stop_requested() && shipper_.advance_copy() &&
               Clock::now() - start < duration) {
        }
    }

    void note_success() {
        progressed_at_ = Clock::now();
        sent_bytes_then_ = shipper_.totals().sent_bytes;
        if (!is_failing_.exchange(false)) return;
        log::info(fmt::format("the archive {} has caught up", place_->location()));
    }

    void note_failure(const std::exception& error) {
        if (const std::uint64_t sent = shipper_.totals().sent_bytes; sent != sent_bytes_then_) {
            progressed_at_ = Clock::now();
            sent_bytes_then_ = sent;
        }
        ++errors_;
        const bool is_repeat = is_failing_.exchange(true) && !is_lasting(error);
        if (is_repeat && Clock::now() - logged_at_ < slow_retry_delay) return;
        logged_at_ = Clock::now();
        log::error(fmt::format("archiving failed: {}", error.what()));
    }

    void keep_tidying() {
        Janitor janitor(*place_, keep_, closing_.get_token());
        const Seconds interval = std::clamp<Seconds>(keep_ / 24, point_interval, 1h);
        while (!closing_.stop_requested()) {
            const std::optional<Point> tip = shipper_.tip();
            if (tip) tidy(janitor, *tip);
            storage::pause_for(tip ? interval : point_interval / 4, closing_.get_token());
        }
    }

    void tidy(Janitor& janitor, const Point& tip) {
        try {
            if (janitor.tidy(tip)) return;
            log::error(fmt::format(
                "the archive {} has lost objects that commit {} needs; it will get a new full copy",
                place_->location(), tip.position.commit));
            shipper_.report_loss(tip.base);
        } catch (const std::exception& error) {
            if (closing_.stop_requested()) return;
            log::error(fmt::format("tidying the archive failed: {}", error.what()));
        }
        ++errors_;
    }

    storage::Database& database_;
    const Seconds keep_;
    const Seconds patience_;
    /// The first asks for one last point, and the second gives up on that.
    std::stop_source closing_;
    std::stop_source abort_;
    std::unique_ptr<Place> place_;
    Shipper shipper_{database_, *place_, keep_, abort_.get_token()};

    /// The archive has every commit that was made before this.
    std::atomic<Clock::time_point> current_at_ = Clock::now();
    std::atomic<bool> is_failing_ = false;
    std::atomic<std::uint64_t> errors_ = 0;

    // These belong to the shipping thread.
    Clock::time_point progressed_at_ = Clock::now();
    std::uint64_t sent_bytes_then_ = 0;
    Clock::time_point logged_at_;
    Clock::time_point next_copy_at_;

    std::future<void> shipping_;
    std::future<void> tidying_;
};

}  // namespace

std::unique_ptr<Archiver> Archiver::start(storage::Database& database,
                                          const storage::Options& folder,
                                          const ArchiveOptions& options, Seconds patience) {
    if (options.place.empty()) return nullptr;
    return std::make_unique<BackgroundArchiver>(database, folder, options, patience);
}

}  // namespace eindb::server::archive
