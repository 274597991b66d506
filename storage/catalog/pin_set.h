#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "storage/catalog/timeline.h"

namespace eindb::storage {

/// The pins of a transaction or of one tensor that was read. Safe to call from any thread.
class PinSet {
public:
    void add(Timeline::Pin pin) {
        const std::lock_guard lock(mutex_);
        std::shared_ptr<Timeline::Pin>& place = pins_[{pin.tensor(), pin.commit()}];
        if (!place) place = std::make_shared<Timeline::Pin>(std::move(pin));
    }

    void add_all(const PinSet& other) {
        if (&other == this) return;
        const std::scoped_lock lock(mutex_, other.mutex_);
        pins_.insert(other.pins_.begin(), other.pins_.end());
    }

private:
    mutable std::mutex mutex_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<Timeline::Pin>> pins_;
};

}  // namespace eindb::storage
