#include "core/kernels/sort_keys.h"

#include <algorithm>
#include <random>
#include <vector>

#include "tests/unit/core/kernels/targets.h"

namespace eindb {
namespace {

template <class Key>
void check_partitions() {
    std::mt19937_64 random(1);
    for (Index count = 0; count < 300; count += 7) {
        std::vector<Key> given(count);
        // Half of them have the top bit, which a signed comparison would misread.
        for (Key& key : given) key = static_cast<Key>(random() % 8 - 4);
        for (const Key pivot : {Key{0}, Key{1}, Key{4}, static_cast<Key>(-1)}) {
            const auto is_below = [=](Key key) { return key < pivot; };
            std::vector<Key> keys = given;
            CHECK(partition_keys(keys.data(), count, pivot) ==
                  std::ranges::count_if(given, is_below));
            CHECK(std::ranges::is_partitioned(keys, is_below));
            CHECK(std::ranges::is_permutation(keys, given));
        }
    }
}

TEST_CASE("partitioning keeps every key, at any length and on each target") {
    test::on_each_target(check_partitions<std::uint32_t>);
    test::on_each_target(check_partitions<std::uint64_t>);
}

}  // namespace
}  // namespace eindb
