#pragma once

#include <mutex>
#include <optional>

namespace eindb::sparse {

/// A value that the first thread to need it computes. If that throws, the next tries again.
template <class T>
class Once {
public:
    template <class Compute>
    const T& get(const Compute& compute) const {
        const std::lock_guard lock(mutex_);
        if (!value_) value_.emplace(compute());
        return *value_;
    }

private:
    mutable std::mutex mutex_;
    mutable std::optional<T> value_;
};

}  // namespace eindb::sparse
