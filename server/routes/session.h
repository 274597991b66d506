#pragma once

// How a request reaches the database.

#include <memory>
#include <optional>
#include <string>

#include "server/call.h"

namespace eindb::server {

/// The database, or the open transaction that `txn=` names, which cannot expire while this lives.
class Session {
public:
    explicit Session(Call& call);

    /// The state that `commit=` or `at=` names, or else the present.
    std::shared_ptr<storage::Transaction> read() const;

    /// As `storage::Session::write`, with `message=` and `dry_run=`. Read the body first.
    storage::Outcome write(const storage::Session::Body& body) const;

    /// The same for one tensor, under the request's preconditions. Sets the `ETag`, and returns the
    /// info that results.
    TensorInfo write_tensor(const std::string& name, const storage::Session::Body& body) const;

private:
    Call* call_;
    std::shared_ptr<storage::Session> joined_;
    storage::Session* session_;
};

/// For a request's random tensors. Draw it before `write`, so that a rerun makes the same ones.
std::uint64_t fresh_seed();

/// The point in the past that `commit=` or `at=` names, if any.
When past_of(const Arguments& arguments);

/// The tensor's name in the URL, without a format's ending. Throws `bad_request` if it is invalid.
std::string tensor_name(const Call& call);

/// One tensor, in the state that `txn=`, `commit=`, `at=` or `version=` asks for.
class TensorState {
public:
    explicit TensorState(Call& call);

    storage::Transaction& view() const { return *view_; }
    const TensorInfo& info() const { return info_; }
    TensorPtr values() const { return view_->read(info_.name, when_); }

private:
    Session session_;
    std::shared_ptr<storage::Transaction> view_;
    When when_;
    TensorInfo info_;
};

/// Throws `precondition_failed` unless `If-Match` and `If-None-Match` allow a write to `name`.
void check_preconditions(const Call& call, storage::Transaction& transaction,
                         std::string_view name);

/// For writes to no one tensor, where a precondition could only be ignored.
void refuse_preconditions(const Call& call);

void set_etag(Call& call, const TensorInfo& info);

/// For a read: sets the `ETag`, and returns true if it has answered 304.
bool reply_if_unchanged(Call& call, const TensorInfo& info);

}  // namespace eindb::server
