#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "storage/commit/store.h"
#include "storage/transactions/session.h"

namespace eindb::storage {

/// A read-only transaction on the database itself.
std::shared_ptr<Transaction> read_committed(Store& store, const When& when, const Rights& rights);

/// The transactions that stay open over several requests. `Database` documents the calls.
class OpenTransactions {
public:
    explicit OpenTransactions(Store& store) : store_(store) {}

    std::string begin(const TransactionOptions& options);
    std::shared_ptr<Session> join(std::string_view id, const Rights& rights);
    WriteResult commit(std::string_view id, std::optional<std::string> message,
                       const std::optional<Receipt>& receipt);
    void abort(std::string_view id);
    void abort_all_of(std::string_view holder);

    /// Aborts those that have been idle for too long.
    void expire();
    std::size_t count() const;

private:
    class Open;
    struct Entry {
        std::shared_ptr<Open> transaction;
        std::string holder;
        std::size_t users = 0;
        Clock::time_point expiry;

        bool has_expired() const { return users == 0 && expiry <= Clock::now(); }
    };
    using Table = std::map<std::string, Entry, std::less<>>;

    Table::iterator find(std::string_view id);
    [[noreturn]] void refuse(std::string_view id) const;
    std::shared_ptr<Open> take(std::string_view id);
    void abort_if(const std::function<bool(const Entry&)>& is_doomed);
    void leave(const std::string& id);

    Store& store_;
    mutable std::mutex mutex_;
    Table table_;
};

}  // namespace eindb::storage
