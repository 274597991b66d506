#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

/// The one cache of immutable content: blocks, block tables, sparse pages and their decoded forms.
/// It fills what the budget leaves free, resists scans, and is safe to call from any thread.
namespace eindb::cache {

struct Key {
    std::uint64_t space = 0;  ///< From `new_space`: one file, table or tensor state.
    std::uint64_t item = 0;

    bool operator==(const Key&) const = default;
};

using Item = std::shared_ptr<const void>;

/// A number that this process has not used before.
std::uint64_t new_space();

/// Null if absent.
Item find(Key key);

/// Keeps `item`, which weighs `bytes`, until room is needed. An item already under `key` stays.
void insert(Key key, Item item, std::size_t bytes);

/// `find`, or else `load` and `insert`. Threads that miss the same key together load it once, so
/// `load` must not call `parallel_for`.
Item find_or_load(Key key, std::size_t bytes, const std::function<Item()>& load);

void erase(Key key);
void clear();

/// Evicts until the cache is within its capacity, which shrinks as working memory is claimed.
void trim();

struct Statistics {
    std::size_t bytes = 0;
    std::size_t capacity = 0;
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
};
Statistics statistics();

}  // namespace eindb::cache
