#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <stop_token>

#include "server/archive/stream_upload.h"
#include "storage/database.h"

namespace eindb::server::archive {

/// Adds a database's commits to an archive, as points. A point's object is created only if its name
/// is free, so of two servers that follow one point, one wins. The other goes on only if the
/// winner's commit lies in its own history.
///
/// One thread does the work. After `PlaceFailure`, a call takes up the uploads where they stopped;
/// after any other error, call `abandon`.
class Shipper {
public:
    struct Totals {
        std::atomic<std::uint64_t> sent_bytes = 0;
        std::atomic<std::uint64_t> copies = 0;
    };

    /// A stop makes uploads fail soon.
    Shipper(storage::Database& database, Place& place, storage::Seconds keep, std::stop_token stop);

    /// Finds the archive's newest point. Throws `conflict` if that is not in the database's
    /// history, and `bad_request` if the place cannot hold an archive.
    void survey();
    /// Archives every commit that was made before the call.
    void ship();
    /// Stores one more part of a new full copy, if one pays. Returns false if there is no more to
    /// do, or if the next `ship` should now make a point of it.
    bool advance_copy();
    /// Gives up the uploads, and what they hold on to in the database.
    void abandon();

    // The rest is callable from any thread.

    /// The newest point, if the archive is known to be this database's, and whole.
    std::optional<Point> tip() const;
    /// Says that objects of the points from this base on are lost, so that a full copy is needed.
    void report_loss(std::uint64_t base);
    const Totals& totals() const { return totals_; }

private:
    /// Returns false if the archive was not as expected, and needs a new survey.
    bool add_point();
    bool publish();
    bool is_tip_in_place();
    void set_tip(const std::optional<Point>& point);

    bool copy_pays() const;
    void begin_copy();
    void finish(StreamUpload& upload);

    storage::Database& database_;
    Place& place_;
    const storage::Seconds keep_;
    const std::stop_token stop_;

    /// 0 until a survey has succeeded.
    std::uint64_t next_number_ = 0;
    /// The newest point that is not damaged, whether or not the archive is whole.
    std::optional<Point> newest_;

    std::optional<StreamUpload> copy_;
    std::uint64_t folder_bytes_at_copy_ = 0;
    std::optional<StreamUpload> changes_;
    /// Whether a point that names the uploads' parts may exist.
    bool may_be_published_ = false;

    mutable std::mutex mutex_;
    std::optional<Point> tip_;
    Totals totals_;
};

}  // namespace eindb::server::archive
