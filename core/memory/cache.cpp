#include "core/memory/cache.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/base/clock.h"
#include "core/base/settings.h"
#include "core/memory/reservation.h"

namespace eindb::cache {
namespace {

/// The last quarter of the budget is for boxes in flight, socket buffers and RocksDB.
std::size_t capacity() {
    const std::size_t share = settings().memory_bytes / 4 * 3;
    return share - std::min(share, Reservation::claimed());
}

struct KeyHash {
    std::size_t operator()(const Key& key) const {
        return key.space * 0x9E3779B97F4A7C15U + key.item;
    }
};

/// Eviction follows S3-FIFO. New items wait in probation, and move to the main queue only if they
/// are used again, so a scan passes through without displacing anything. The keys of items evicted
/// from probation linger as ghosts, which lets a working set larger than probation in too.
class Cache {
public:
    Item find(Key key) {
        const std::scoped_lock lock(mutex_);
        return lookup(key);
    }

    void insert(Key key, Item item, std::size_t bytes) {
        std::vector<Item> evicted;  // Outlives the lock: a destructor may call the cache.
        const std::scoped_lock lock(mutex_);
        bytes += entry_overhead;
        if (bytes > capacity()) return;

        Queue* queue = &probation_;
        if (const auto known = index_.find(key); known != index_.end()) {
            if (known->second->item) return;
            forget(known->second);
            queue = &main_;
        }
        queue->entries.push_back({key, std::move(item), bytes, coarse_now(), false, queue});
        queue->bytes += bytes;
        index_.emplace(key, std::prev(queue->entries.end()));
        evict_down_to(capacity(), evicted);
    }

    /// The item, or null once the caller has become the only thread that loads `key`.
    Item find_or_claim(Key key) {
        std::unique_lock lock(mutex_);
        loaded_.wait(lock, [&] { return std::ranges::find(loading_, key) == loading_.end(); });
        Item item = lookup(key);
        if (!item) loading_.push_back(key);
        return item;
    }

    void release_claim(Key key) {
        const std::scoped_lock lock(mutex_);
        std::erase(loading_, key);
        loaded_.notify_all();
    }

    void erase(Key key) {
        Item erased;
        const std::scoped_lock lock(mutex_);
        if (const auto known = index_.find(key); known != index_.end()) {
            erased = forget(known->second);
        }
    }

    void shrink_to(std::size_t limit) {
        std::vector<Item> evicted;
        const std::scoped_lock lock(mutex_);
        evict_down_to(limit, evicted);
    }

    Statistics statistics() {
        const std::scoped_lock lock(mutex_);
        return {probation_.bytes + main_.bytes, capacity(), hits_, misses_};
    }

private:
    static constexpr std::size_t entry_overhead = 256;
    /// Uses this soon after loading are one scan reading the parts of one block.
    static constexpr std::int64_t same_visit_ns = 20'000'000;

    struct Queue;
    struct Entry {
        Key key;
        Item item;  ///< Null in a ghost.
        std::size_t bytes;
        std::int64_t inserted_at;
        bool used_again;
        Queue* queue;
    };
    using Place = std::list<Entry>::iterator;
    struct Queue {
        std::list<Entry> entries;
        std::size_t bytes = 0;
    };

    Item lookup(Key key) {
        const auto known = index_.find(key);
        if (known == index_.end() || !known->second->item) {
            ++misses_;
            return nullptr;
        }
        ++hits_;
        Entry& entry = *known->second;
        if (!entry.used_again) entry.used_again = coarse_now() - entry.inserted_at > same_visit_ns;
        return entry.item;
    }

    static void move_to_back(Place entry, Queue& queue) {
        entry->queue->bytes -= entry->bytes;
        queue.entries.splice(queue.entries.end(), entry->queue->entries, entry);
        queue.bytes += entry->bytes;
        entry->queue = &queue;
    }

    Item forget(Place entry) {
        Item item = std::move(entry->item);
        index_.erase(entry->key);
        entry->queue->bytes -= entry->bytes;
        entry->queue->entries.erase(entry);
        return item;
    }

    void evict_down_to(std::size_t limit, std::vector<Item>& evicted) {
        while (probation_.bytes + main_.bytes > limit) {
            Queue& queue = probation_.bytes > limit / 3 ? probation_ : main_;
            const auto oldest = queue.entries.begin();
            if (std::exchange(oldest->used_again, false)) {
                move_to_back(oldest, main_);
            } else if (&queue == &main_) {
                evicted.push_back(forget(oldest));
            } else {
                evicted.push_back(std::move(oldest->item));
                move_to_back(oldest, ghosts_);
            }
        }
        while (ghosts_.bytes > limit / 3 * 2) forget(ghosts_.entries.begin());
    }

    std::mutex mutex_;
    std::unordered_map<Key, Place, KeyHash> index_;
    Queue probation_;
    Queue main_;
    Queue ghosts_;
    std::vector<Key> loading_;
    std::condition_variable loaded_;
    std::uint64_t hits_ = 0;
    std::uint64_t misses_ = 0;
};

Cache& the_cache() {
    // Never destroyed, since other static objects may erase their items at exit.
    static auto* const instance = new Cache;
    return *instance;
}

}  // namespace

std::uint64_t new_space() {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
}

Item find(Key key) { return the_cache().find(key); }
void insert(Key key, Item item, std::size_t bytes) {
    the_cache().insert(key, std::move(item), bytes);
}

Item find_or_load(Key key, std::size_t bytes, const std::function<Item()>& load) {
    if (Item found = the_cache().find_or_claim(key)) return found;
    try {
        Item loaded = load();
        the_cache().insert(key, loaded, bytes);
        the_cache().release_claim(key);
        return loaded;
    } catch (...) {
        the_cache().release_claim(key);
        throw;
    }
}

void erase(Key key) { the_cache().erase(key); }
void clear() { the_cache().shrink_to(0); }
void trim() { the_cache().shrink_to(capacity()); }
Statistics statistics() { return the_cache().statistics(); }

}  // namespace eindb::cache
