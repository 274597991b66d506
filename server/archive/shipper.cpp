#include "server/archive/shipper.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "server/archive/points.h"
#include "server/base/log.h"
#include "storage/base/corruption.h"

namespace eindb::server::archive {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
/// What a point costs a restore beyond its size, in a request and a sync.
constexpr std::uint64_t point_cost_bytes = std::uint64_t{16} << 10U;

std::uint64_t folder_bytes(const storage::Database& database) {
    const storage::DatabaseStats stats = database.statistics();
    return stats.segment_bytes + stats.catalog_bytes;
}

void check_owner(storage::Replication& database, const Place& place, const Point& newest) {
    try {
        database.check_history(newest.position);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::conflict) throw;
        const storage::StreamPosition own = database.position();
        if (own.database != newest.position.database) {
            fail(ErrorCode::conflict,
                 "{} holds the archive of another database, up to {}. Give this one a place of its "
                 "own, or get that one back with `eindb restore`",
                 place.location(), describe(newest.position));
        }
        fail(
            ErrorCode::conflict,
            "the archive {} ends at {}, which this data folder, at {}, does not have. To go on "
            "from the archive, use `eindb restore`; to go on from this folder, give it a new place",
            place.location(), describe(newest.position), describe(own));
    }
}

}  // namespace

Shipper::Shipper(storage::Database& database, Place& place, storage::Seconds keep,
                 std::stop_token stop)
    : database_(database), place_(place), keep_(keep), stop_(std::move(stop)) {}

void Shipper::survey() {
    check_format(place_);
    const Points points(place_);
    const std::optional<Point> newest = points.newest();
    if (newest) {
        check_owner(database_.replication(), place_, *newest);
    } else if (points.last() != 0) {
        fail(ErrorCode::conflict, "every point of the archive {} is damaged; use a new place",
             place_.location());
    }
    mark_format(place_);

    // An archive that changed behind this server's back is not built upon.
    const bool is_trusted =
        newest && newest->number == points.last() && (!newest_ || newest->number > newest_->number);
    set_tip(is_trusted ? newest : std::nullopt);
    newest_ = newest;
    next_number_ = points.last() + 1;
}

void Shipper::ship() {
    const std::uint64_t wanted = database_.replication().position().commit;
    for (bool was_surprised = false;;) {
        if (next_number_ == 0) survey();
        const std::optional<Point> last = tip();
        const bool has_work = changes_ || (copy_ && copy_->is_done());
        if (!has_work && last && last->position.commit >= wanted) return;
        if (add_point()) continue;

        abandon();
        set_tip(std::nullopt);
        next_number_ = 0;
        if (std::exchange(was_surprised, true)) {
            throw PlaceFailure(fmt::format("something else writes to {}", place_.location()));
        }
    }
}

bool Shipper::add_point() {
    if (!changes_) {
        if (!is_tip_in_place()) return false;
        if (!tip()) {
            if (!copy_) begin_copy();
            finish(*copy_);
        }
        const bool follows_copy = copy_ && copy_->is_done();
        changes_.emplace(place_,
                         database_.replication().changes_since(follows_copy ? copy_->target()
                                                                            : newest_->position),
                         Parts::Kind::changes, next_number_);
        finish(*changes_);
        // Only a small upload is over so soon that the look above still counts.
        if (!follows_copy && changes_->parts().count == 0) return publish();
    }
    finish(*changes_);
    return is_tip_in_place() && publish();
}

/// The next name is also free in a place that has been emptied, or where another server has gone on
/// for so long that it has removed that point again.
bool Shipper::is_tip_in_place() {
    if (!newest_ || find_point(place_, newest_->number) == newest_) return true;
    log::error(fmt::format("the archive {} has lost its object {}", place_.location(),
                           Point::name(newest_->number)));
    return false;
}

bool Shipper::publish() {
    Point point{
        .number = next_number_, .position = changes_->target(), .changes = changes_->parts()};
    if (copy_ && copy_->is_done()) {
        point.base = point.number;
        point.base_time = point.position.time;
        point.restore_bytes = copy_->stored_bytes();
        point.copy_surplus =
            copy_->stored_bytes() - std::min(copy_->stored_bytes(), folder_bytes_at_copy_);
        point.copy = copy_->parts();
    } else {
        point.base = newest_->base;
        point.base_time = newest_->base_time;
        point.restore_bytes = newest_->restore_bytes;
        point.copy_surplus = newest_->copy_surplus;
    }
    const std::string name = Point::name(point.number);
    std::string bytes = seal(name, changes_->end());
    point.restore_bytes += changes_->stored_bytes() + Point::header_bytes + bytes.size();
    bytes.insert(0, point.header());

    may_be_published_ = true;
    if (!place_.create(name, bytes) && find_point(place_, point.number) != point) return false;
    may_be_published_ = false;

    totals_.sent_bytes += bytes.size();
    changes_.reset();
    if (point.is_base()) {
        copy_.reset();
        ++totals_.copies;
        log::info(fmt::format("the archive {} has a full copy at commit {}", place_.location(),
                              point.position.commit));
    }
    newest_ = point;
    ++next_number_;
    const std::lock_guard lock(mutex_);
    // A loss that was reported meanwhile still stands, unless this point mends it.
    if (tip_ || point.is_base()) tip_ = point;
    return true;
}

bool Shipper::advance_copy() {
    if (!copy_ && !copy_pays()) return false;
    if (!copy_) begin_copy();
    totals_.sent_bytes += copy_->advance();
    return !copy_->is_done();
}

/// A copy pays once a restore would read several times what the database holds. That bounds both
/// the time of a restore and the share of copies in all that is sent. The bar is lower once the
/// base is past keeping, because a copy then also lets old objects go.
bool Shipper::copy_pays() const {
    const std::uint64_t copy_bytes = folder_bytes(database_) + newest_->copy_surplus;
    const std::uint64_t restore_cost =
        newest_->restore_bytes + (newest_->number - newest_->base) * point_cost_bytes;
    const auto base_age = std::chrono::system_clock::now().time_since_epoch() -
                          std::chrono::microseconds(newest_->base_time);
    return restore_cost >
           (base_age > keep_ ? 2 * copy_bytes + mebibyte : 4 * copy_bytes + 16 * mebibyte);
}

void Shipper::begin_copy() {
    folder_bytes_at_copy_ = folder_bytes(database_);
    copy_.emplace(place_, database_.replication().changes_since({}), Parts::Kind::copy,
                  next_number_);
}

void Shipper::finish(StreamUpload& upload) {
    while (!upload.is_done()) {
        if (stop_.stop_requested()) throw PlaceFailure("the server is stopping");
        totals_.sent_bytes += upload.advance();
    }
}

void Shipper::abandon() {
    const bool are_unnamed = !std::exchange(may_be_published_, false);
    for (std::optional<StreamUpload>* upload : {&copy_, &changes_}) {
        try {
            if (*upload && are_unnamed) (*upload)->remove_parts();
        } catch (const PlaceFailure& failure) {
            // The `Janitor` finds them once there is a later point.
            log::debug(failure.what());
        }
        upload->reset();
    }
}

std::optional<Point> Shipper::tip() const {
    const std::lock_guard lock(mutex_);
    return tip_;
}

void Shipper::set_tip(const std::optional<Point>& point) {
    const std::lock_guard lock(mutex_);
    tip_ = point;
}

void Shipper::report_loss(std::uint64_t base) {
    const std::lock_guard lock(mutex_);
    if (tip_ && tip_->base == base) tip_.reset();
}

}  // namespace eindb::server::archive
