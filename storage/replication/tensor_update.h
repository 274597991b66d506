#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/replication/intake.h"

namespace eindb::storage {

/// Turns what a stream says of one tensor into rows. The sender may have swept versions and slots
/// that this copy has never seen, so it also writes the rows that they would have left behind.
class TensorUpdate {
public:
    /// `next_time` is no later than the time of the first commit that the stream brings.
    TensorUpdate(Intake& intake, std::uint64_t tensor, std::uint64_t oldest_kept,
                 std::int64_t next_time);

    std::uint64_t tensor() const { return tensor_; }

    /// Newest first, and before the tables.
    void add_version(std::string_view key, std::string_view value);
    void begin_table(std::uint64_t generation);
    /// Both take keys in ascending order. `origins` holds that of each of the row's blobs.
    void add_slot(std::string_view key, std::string_view value, Decoder origins);
    void note_old_slot(std::string_view key);
    void finish();

private:
    bool is_known(std::uint64_t edition) const { return own_ && edition <= own_->edition; }
    void check_order(std::string_view key);
    void pass_own_slots_before(std::string_view slot);
    void pass_own_slot(bool is_still_seen);
    void end_table();

    Intake& intake_;
    const RowStore& rows_;
    std::uint64_t tensor_;
    std::uint64_t oldest_kept_;
    std::int64_t next_time_;

    /// The tensor's present version here, unless it is new or was dropped.
    std::optional<Version> own_;
    /// The number of the oldest version or gap that has come.
    std::optional<std::uint64_t> first_number_;
    std::uint64_t first_commit_ = UINT64_MAX;
    bool leaves_garbage_ = false;
    SweepTask task_;

    std::string table_;
    std::string last_key_;
    /// While a listing of the present generation is read: the newest row of the next slot here.
    std::optional<RowCursor> own_slots_;
    const Row* own_row_ = nullptr;
    /// The last slot that got a row of the edition right after this copy's.
    std::string just_written_;
};

}  // namespace eindb::storage
