#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace eindb::language {
class Namespace;
}

namespace eindb::server {

/// The contexts in which programs keep their locals. Any thread may call it. To anyone but its
/// owner a context is `not_found`, like one that has ended.
class Contexts {
public:
    explicit Contexts(std::size_t limit);
    ~Contexts();

    /// Gives the id. Throws `busy` at the limit.
    std::string create(std::string_view owner, double ttl_seconds);

    /// Waits until no other request has the context. It does not expire while the result is held.
    std::shared_ptr<language::Namespace> borrow(std::string_view id, std::string_view owner);

    void end(std::string_view id, std::string_view owner);
    void end_all_of(std::string_view owner);

    std::size_t count() const;

private:
    using Clock = std::chrono::steady_clock;
    struct Entry;
    using Table = std::map<std::string, std::shared_ptr<Entry>, std::less<>>;

    Table::iterator find(std::string_view id, std::string_view owner);
    void end_if(const std::function<bool(const Entry&)>& is_over);
    void give_back(Entry& entry);
    void expire_until(const std::stop_token& stop);

    std::size_t limit_;
    mutable std::mutex mutex_;
    std::condition_variable given_back_;
    Table table_;
    std::jthread expirer_;
};

}  // namespace eindb::server
