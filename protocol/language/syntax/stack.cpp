#include "protocol/language/syntax/stack.h"

#include <pthread.h>

#include <algorithm>
#include <cstdint>

namespace eindb::language {
namespace {

/// The address below which recursion must stop; 0 if the system does not tell.
std::uintptr_t stack_floor() {
    // Computing a value recurses too, and may start at any depth.
    constexpr std::size_t spare_bytes = std::size_t{2} << 20U;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(lowest) + std::min(spare_bytes, size / 2);
}

}  // namespace

void check_stack(Position position) {
    thread_local const std::uintptr_t floor = stack_floor();
    if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < floor) {
        throw Error(ErrorCode::too_large, "the program is nested too deep; name its parts",
                    position);
    }
}

}  // namespace eindb::language
