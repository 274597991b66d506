#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memory/cache.h"

namespace eindb::storage {

/// An immutable ordered map whose edited copies share all but the leaves that changed. A `Value`
/// that converts to false stands for no entry.
template <class Value>
class PersistentMap {
public:
    using Entry = std::pair<std::string, Value>;

    /// Some consecutive entries; never none.
    struct Leaf : std::vector<Entry> {
        using std::vector<Entry>::vector;

        /// A cache space that only this leaf has.
        std::uint64_t identity = cache::new_space();
    };
    using Leaves = std::vector<std::shared_ptr<const Leaf>>;

    /// Valid while any copy of its map lives.
    class Iterator {
    public:
        const Entry& operator*() const { return (*(*leaves_)[leaf_])[position_]; }
        const Entry* operator->() const { return &**this; }
        Iterator& operator++() {
            if (++position_ == (*leaves_)[leaf_]->size()) next_leaf();
            return *this;
        }
        bool operator==(const Iterator&) const = default;

    private:
        friend class PersistentMap;
        Iterator(const Leaves* leaves, std::size_t leaf, std::size_t position)
            : leaves_(leaves), leaf_(leaf), position_(position) {}

        void next_leaf() {
            ++leaf_;
            position_ = 0;
        }

        const Leaves* leaves_;
        std::size_t leaf_;
        std::size_t position_;
    };

    bool empty() const { return leaf_count() == 0; }
    Iterator begin() const { return {leaves_.get(), 0, 0}; }
    Iterator end() const { return {leaves_.get(), leaf_count(), 0}; }
    std::span<const std::shared_ptr<const Leaf>> leaves() const {
        return {empty() ? nullptr : leaves_->data(), leaf_count()};
    }

    /// The last entry whose key is not above `key`, or else the first.
    Iterator floor(std::string_view key) const {
        if (empty()) return end();
        const auto leaf =
            std::partition_point(leaves_->begin() + 1, leaves_->end(),
                                 [&](auto& next) { return next->front().first <= key; }) -
            1;
        const auto entry = std::partition_point((*leaf)->begin() + 1, (*leaf)->end(),
                                                [&](auto& next) { return next.first <= key; }) -
                           1;
        return {leaves_.get(), static_cast<std::size_t>(leaf - leaves_->begin()),
                static_cast<std::size_t>(entry - (*leaf)->begin())};
    }

    const Value& operator[](std::string_view key) const {
        const Iterator found = floor(key);
        return found != end() && found->first == key ? found->second : none_;
    }

    /// `changes` are in key order, without repeats.
    PersistentMap with(std::vector<Entry> changes) const {
        auto leaves = std::make_shared<Leaves>();
        leaves->reserve(leaf_count() + 1);
        auto first = changes.begin();
        for (std::size_t index = 0; index < leaf_count(); ++index) {
            auto last = index + 1 == leaf_count() ? changes.end() : first;
            while (last != changes.end() && last->first < (*leaves_)[index + 1]->front().first) {
                ++last;
            }
            if (first == last) {
                leaves->push_back((*leaves_)[index]);
            } else {
                add_merged(*leaves, *(*leaves_)[index], first, last);
            }
            first = last;
        }
        add_merged(*leaves, {}, first, changes.end());

        PersistentMap result;
        result.leaves_ = std::move(leaves);
        return result;
    }

    /// Calls `visit(key, ours, theirs)` in key order, for at least every key where the two differ.
    template <class Visitor>
    void compare(const PersistentMap& other, Visitor visit) const {
        Iterator ours = begin();
        Iterator theirs = other.begin();
        while (ours != end() || theirs != other.end()) {
            if (theirs == other.end() || (ours != end() && ours->first < theirs->first)) {
                visit(ours->first, ours->second, none_);
                ++ours;
            } else if (ours == end() || theirs->first < ours->first) {
                visit(theirs->first, none_, theirs->second);
                ++theirs;
            } else if (&*ours == &*theirs) {
                ours.next_leaf();
                theirs.next_leaf();
            } else {
                visit(ours->first, ours->second, theirs->second);
                ++ours;
                ++theirs;
            }
        }
    }

private:
    using Changes = typename std::vector<Entry>::iterator;
    static constexpr std::size_t leaf_size = 64;

    std::size_t leaf_count() const { return leaves_ ? leaves_->size() : 0; }

    static void add_merged(Leaves& leaves, const std::vector<Entry>& old, Changes change,
                           Changes last) {
        std::vector<Entry> merged;
        merged.reserve(old.size() + static_cast<std::size_t>(last - change));
        auto kept = old.begin();
        for (; change != last; ++change) {
            while (kept != old.end() && kept->first < change->first) merged.push_back(*kept++);
            if (kept != old.end() && kept->first == change->first) ++kept;
            if (change->second) merged.push_back(std::move(*change));
        }
        merged.insert(merged.end(), kept, old.end());

        const std::size_t parts = (merged.size() + leaf_size - 1) / leaf_size;
        const auto cut = [&](std::size_t part) {
            return std::make_move_iterator(merged.data() + merged.size() * part / parts);
        };
        for (std::size_t part = 0; part < parts; ++part) {
            leaves.push_back(std::make_shared<const Leaf>(cut(part), cut(part + 1)));
        }
    }

    static inline const Value none_{};
    std::shared_ptr<const Leaves> leaves_;
};

}  // namespace eindb::storage
