#include "protocol/language/python/context.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/memory/reservation.h"

namespace eindb::language {

// SplitMix64, so that neighbouring seeds give unrelated sequences.
std::uint64_t nth_seed(std::uint64_t start, std::uint64_t n) {
    std::uint64_t mixed = start + n * 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30U) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27U) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31U;
}

std::uint64_t seed_from(const Value& value) {
    if (const auto* list = value.get<List>()) {
        std::uint64_t seed = 0;
        for (const Value& item : *list->items) seed = nth_seed(seed + seed_from(item), 1);
        return seed;
    }
    const Scalar number = value.to_scalar();
    if (is_inexact(number.dtype())) {
        fail(ErrorCode::type_error, "the seed must be an integer, not {}", to_string(number));
    }
    return number.to_uint64();
}

std::uint64_t Context::next_seed() { return nth_seed(seed_, ++draws_); }

Value Context::with_seed(std::uint64_t seed, const std::function<Value()>& action) {
    const std::pair former{seed_, draws_};
    reseed(seed);
    Value result = action();
    std::tie(seed_, draws_) = former;
    return result;
}

void Context::check_length(std::size_t items) const {
    if (items > limits_.list_length) {
        fail(ErrorCode::too_large, "a list or dict may have at most {} items; use a tensor",
             limits_.list_length);
    }
}

void Context::check_string(std::size_t bytes) const {
    if (bytes > limits_.string_bytes) {
        fail(ErrorCode::too_large, "a string may have at most {} bytes", limits_.string_bytes);
    }
}

void Context::check_memory(std::size_t bytes) const {
    const std::size_t limit = std::min(limits_.memory_bytes, Reservation::capacity());
    if (bytes > limit) {
        fail(ErrorCode::too_large,
             "the program's lists, strings and record of operations need more than {} bytes",
             limit);
    }
}

void Context::check(const Value& value) const {
    if (const auto* list = value.get<List>()) check_length(list->items->size());
    if (const auto* dict = value.get<Dict>()) check_length(dict->members->size());
    if (const auto* text = value.get<std::string>()) check_string(text->size());
}

std::size_t saturating_product(std::size_t a, std::size_t b) {
    std::size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<std::size_t>::max()
                                                  : product;
}

}  // namespace eindb::language
