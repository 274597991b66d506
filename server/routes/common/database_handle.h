#pragma once

// How a request reaches the database.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/request/request.h"
#include "server/routes/common/answer.h"
#include "server/routes/common/preconditions.h"

namespace eindb::server {

/// The database, or the open transaction that `txn=` names, which cannot expire while this lives.
class DatabaseHandle {
public:
    explicit DatabaseHandle(Request& request);

    /// The state that `commit=`, `at=` or `tag=` names, or else the present.
    std::shared_ptr<storage::Transaction> read() const;

    /// As `storage::Session::write`, under the request's `transaction_options`, and returns what
    /// `answer` gives, for the caller to send. Read the body first. A run after a conflict has the
    /// whole time limit again. A request writes once at most, since its `Idempotency-Key` is spent
    /// with that.
    [[nodiscard]] Reply write(const storage::Session::Body& body, const Answer& answer) const;

    /// The same for one tensor, under the request's preconditions, and with its `ETag`.
    [[nodiscard]] Reply write_tensor(const std::string& name, const storage::Session::Body& body,
                                     const std::function<Reply(const TensorInfo&)>& answer) const;

    /// Leaves the reply to the caller, for one that holds a secret and so must not be stored. A
    /// repeated request gets only the route's usual status.
    storage::WriteResult write(const storage::Session::Body& body) const;

private:
    storage::WriteResult write_with(const storage::Session::Body& body,
                                    std::optional<storage::Receipt> receipt) const;

    Request* request_;
    std::shared_ptr<storage::Session> joined_;
    storage::Session* session_;
};

/// What `message=`, `dry_run=` and `isolation=` ask for, with the request's rights.
storage::TransactionOptions transaction_options(const Request& request);

/// What `chain=`, `chunks=` and `compression=` ask for.
PutOptions put_options(const UrlArguments& arguments);

/// For a request's random tensors. Draw it before `write`, so that a rerun makes the same ones.
std::uint64_t fresh_seed();

/// The point in the past that `commit=`, `at=` or `tag=` names, if any.
When past_of(const UrlArguments& arguments);

/// The tensor's name in the URL, without a format's ending. Throws `bad_request` if it is invalid.
std::string tensor_name(const Request& request);

/// One tensor, in the state that `txn=`, `commit=`, `at=`, `tag=` or `version=` asks for, if it
/// satisfies `If-Match`.
class RequestedTensor {
public:
    explicit RequestedTensor(Request& request);

    storage::Transaction& view() const { return *view_; }
    const TensorInfo& info() const { return info_; }
    TensorPtr values() const { return view_->read(info_.name, when_); }
    /// Stops holding the other tensors of its commit. Only `info` may be called afterwards.
    void release_view() { view_.reset(); }

private:
    DatabaseHandle database_;
    std::shared_ptr<storage::Transaction> view_;
    When when_;
    TensorInfo info_;
};

}  // namespace eindb::server
