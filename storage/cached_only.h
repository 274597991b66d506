#pragma once

#include <exception>

namespace eindb::storage {

/// While one of these lives, reads on its thread throw `NotCached` rather than touch the disk. An
/// event loop can so try a small read itself, and hand it to a worker if that fails.
class CachedOnly {
public:
    CachedOnly() { ++depth_; }
    ~CachedOnly() { --depth_; }
    CachedOnly(const CachedOnly&) = delete;
    CachedOnly& operator=(const CachedOnly&) = delete;

    static bool active() { return depth_ > 0; }

private:
    static inline thread_local int depth_ = 0;
};

class NotCached : public std::exception {
public:
    const char* what() const noexcept override { return "the data is not cached"; }
};

}  // namespace eindb::storage
