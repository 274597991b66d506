#include "core/memory/arena.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/settings.h"

namespace eindb::arena {
namespace {

constexpr std::size_t granule_bytes = 256;
constexpr std::size_t slab_bytes = std::size_t{32} << 20U;

/// Sanitizers can only watch memory that comes from the ordinary heap.
bool belongs_on_heap([[maybe_unused]] std::size_t bytes) {
#ifdef EINDB_SANITIZED
    return true;
#else
    return bytes < 4 * granule_bytes;
#endif
}

/// Aligns by hand, and notes the padding in its last byte: before 2.38, glibc hardly reuses what
/// was freed by an aligned allocation.
std::byte* take_from_heap(std::size_t bytes) {
    auto* const start = static_cast<std::byte*>(operator new(bytes + cache_line_bytes));
    const std::size_t padding =
        cache_line_bytes - reinterpret_cast<std::uintptr_t>(start) % cache_line_bytes;
    start[padding - 1] = static_cast<std::byte>(padding);
    return start + padding;
}

void give_to_heap(std::byte* memory) {
    operator delete(memory - static_cast<std::size_t>(memory[-1]));
}

std::size_t whole_granules(std::size_t bytes) {
    return (bytes + granule_bytes - 1) & ~(granule_bytes - 1);
}

/// In slabs and in large allocations.
std::atomic<std::size_t> mapped_bytes = 0;

std::byte* map_huge_pages(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        fail(ErrorCode::busy, "the system refused {} bytes of memory; --memory may be too high",
             bytes);
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    mapped_bytes += bytes;
    return static_cast<std::byte*>(memory);
}

struct Freed {
    std::byte* start;
    std::size_t bytes;
};

/// Best-fit allocation from slabs that stay mapped, merging free neighbours.
class Slabs {
public:
    std::byte* take(std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        const auto fit = by_size_.lower_bound({bytes, nullptr});
        const auto [size, start] =
            fit != by_size_.end() ? *fit : std::pair(slab_bytes, map_huge_pages(slab_bytes));
        const std::size_t touched = remove(start);
        if (size > bytes) add(start + bytes, {size - bytes, touched - std::min(touched, bytes)});
        used_ += bytes;
        peak_ = std::max(peak_, used_);
        // The cache has made room for this, but in gaps that are too small for it. Gaps go before
        // the budget is reached, since the heap needs some of it.
        if (touched < bytes && used_ + idle_ > budget() / 8 * 7 && idle_ > budget() / 16)
            release_pages();
        return start;
    }

    void give_back(std::byte* start, std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        used_ -= bytes;
        Gap gap{bytes, bytes};
        if (const auto after = by_address_.find(start + bytes); after != by_address_.end()) {
            gap.bytes += after->second.bytes;
            gap.touched += remove(after->first);
        }
        if (const auto later = by_address_.lower_bound(start); later != by_address_.begin()) {
            const auto [before, neighbour] = *std::prev(later);
            if (before + neighbour.bytes == start) {
                start = before;
                gap.bytes += neighbour.bytes;
                gap.touched += remove(before);
            }
        }
        add(start, gap);
        // A burst of work past the budget is over.
        if (peak_ > budget() && used_ < peak_ / 2) release_pages();
    }

    void trim() {
        const std::scoped_lock lock(mutex_);
        release_pages();
    }

private:
    struct Gap {
        std::size_t bytes;
        /// How many of them were in use since pages were last given back; taken to be the first.
        std::size_t touched;
    };

    static std::size_t budget() { return std::max(settings().memory_bytes, slab_bytes); }

    /// Gives the system back the pages of the larger gaps, and those that the heap has free. They
    /// return when touched.
    void release_pages() {
        malloc_trim(0);
        const auto page = static_cast<std::uintptr_t>(getpagesize());
        peak_ = used_;
        idle_ = 0;
        for (auto& [start, gap] : by_address_) {
            gap.touched = 0;
            if (gap.bytes < 16 * page) continue;
            const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % page;
            madvise(start + lead, (gap.bytes - lead) / page * page, MADV_DONTNEED);
        }
    }

    void add(std::byte* start, Gap gap) {
        by_address_.emplace(start, gap);
        by_size_.emplace(gap.bytes, start);
        idle_ += gap.touched;
    }

    /// Returns the gap's touched bytes. A new slab is not listed, and has none.
    std::size_t remove(std::byte* start) {
        const auto listed = by_address_.extract(start);
        if (listed.empty()) return 0;
        by_size_.erase({listed.mapped().bytes, start});
        idle_ -= listed.mapped().touched;
        return listed.mapped().touched;
    }

    std::mutex mutex_;
    std::map<std::byte*, Gap> by_address_;
    std::set<std::pair<std::size_t, std::byte*>> by_size_;
    std::size_t used_ = 0;
    /// The touched bytes of all gaps.
    std::size_t idle_ = 0;
    /// The most that was used since pages were last given back.
    std::size_t peak_ = 0;
};

/// Allocations too large for slabs. The last to be freed stay mapped, up to a small share of the
/// budget, since clearing fresh pages takes longer than most work on them.
class LargeMappings {
public:
    static std::size_t size_for(std::size_t bytes) {
        constexpr std::size_t huge_page = std::size_t{2} << 20U;
        return (bytes + huge_page - 1) / huge_page * huge_page;
    }

    std::byte* take(std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(spare_, bytes, &Freed::bytes);
        if (found == spare_.end()) return nullptr;
        std::byte* start = found->start;
        spare_bytes_ -= bytes;
        spare_.erase(found);
        return start;
    }

    void keep(std::byte* start, std::size_t bytes) {
        const std::size_t room =
            mapped_bytes > settings().memory_bytes ? 0 : settings().memory_bytes / 16;
        if (bytes > room) return unmap(start, bytes);
        const std::scoped_lock lock(mutex_);
        shrink_to(room - bytes);
        spare_.insert(spare_.begin(), {start, bytes});
        spare_bytes_ += bytes;
    }

    void trim() {
        const std::scoped_lock lock(mutex_);
        shrink_to(0);
    }

private:
    static void unmap(std::byte* start, std::size_t bytes) {
        munmap(start, bytes);
        mapped_bytes -= bytes;
    }

    void shrink_to(std::size_t bytes) {
        for (; spare_bytes_ > bytes; spare_.pop_back()) {
            unmap(spare_.back().start, spare_.back().bytes);
            spare_bytes_ -= spare_.back().bytes;
        }
    }

    std::mutex mutex_;
    std::vector<Freed> spare_;
    std::size_t spare_bytes_ = 0;
};

/// The few buffers that one core freed last, which are likely still in its cache.
class alignas(cache_line_bytes) WarmBuffers {
public:
    static constexpr std::size_t largest = std::size_t{512} << 10U;

    std::byte* take(std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(recent_, bytes, &Freed::bytes);
        if (found == recent_.end()) return nullptr;
        std::byte* start = found->start;
        recent_.erase(found);
        return start;
    }

    void keep(std::byte* start, std::size_t bytes, Slabs& overflow) {
        const std::scoped_lock lock(mutex_);
        if (recent_.size() == 8) {
            overflow.give_back(recent_.back().start, recent_.back().bytes);
            recent_.pop_back();
        }
        recent_.insert(recent_.begin(), {start, bytes});
    }

private:
    std::mutex mutex_;
    std::vector<Freed> recent_;
};

struct Pools {
    Slabs slabs;
    LargeMappings large;
    std::array<WarmBuffers, 64> warm;

    WarmBuffers& this_core() { return warm[static_cast<unsigned>(sched_getcpu()) % warm.size()]; }
};

Pools& pools() {
    // Never destroyed, since other static objects may hold buffers until the end.
    static auto* const instance = new Pools;
    return *instance;
}

}  // namespace

std::byte* allocate(std::size_t bytes) {
    if (belongs_on_heap(bytes)) return take_from_heap(bytes);
    bytes = whole_granules(bytes);
    if (bytes > slab_bytes / 2) {
        bytes = LargeMappings::size_for(bytes);
        if (std::byte* spare = pools().large.take(bytes)) return spare;
        if (mapped_bytes + bytes > settings().memory_bytes) pools().large.trim();
        // The cache has made room for this, but in slabs, where it does not fit.
        if (mapped_bytes + bytes > settings().memory_bytes) pools().slabs.trim();
        return map_huge_pages(bytes);
    }
    std::byte* warm = pools().this_core().take(bytes);
    return warm != nullptr ? warm : pools().slabs.take(bytes);
}

void release(std::byte* memory, std::size_t bytes) {
    if (belongs_on_heap(bytes)) return give_to_heap(memory);
    bytes = whole_granules(bytes);
    if (bytes > slab_bytes / 2) {
        pools().large.keep(memory, LargeMappings::size_for(bytes));
    } else if (bytes > WarmBuffers::largest) {
        pools().slabs.give_back(memory, bytes);
    } else {
        pools().this_core().keep(memory, bytes, pools().slabs);
    }
}

}  // namespace eindb::arena
