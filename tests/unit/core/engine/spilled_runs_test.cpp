#include <algorithm>
#include <utility>
#include <vector>

#include "core/exec/sparse/sort/runs.h"
#include "tests/unit/core/engine/fixture.h"

namespace eindb::test {

TEST_CASE("many spilled runs merge stably, with few visits to runs for each record") {
    const SmallEngine engine;
    constexpr Index length = 40;
    constexpr Index stretch_length = 256;
    const Index run_count = GENERATE(1, 16, 17, 257, 1000);
    // Runs lie on one another, overlap, or follow each other, and each repeats its keys.
    const Index shift = GENERATE(0, 3, 40);
    CAPTURE(run_count, shift);

    // Values number the records as they come. Later runs need wider formats.
    std::vector<std::pair<Index, Index>> expected;
    sparse::SpilledRuns runs;
    for (Index run = 0; run < run_count; ++run) {
        Entries entries = Entries::allocate(DType::int64, 1, length);
        for (Index i = 0; i < length; ++i) {
            const auto [key, value] = expected.emplace_back(run * shift + i / 4, run * length + i);
            entries.mutable_axis(0)[i] = key;
            entries.values.mutable_data<Index>()[i] = value;
        }
        const sparse::RecordFormat own(DType::int64, {expected.back().first});
        runs.add(own, {own.pack(entries)});
    }
    std::ranges::sort(expected);

    const sparse::RecordFormat format(DType::int64, {expected.back().first});
    std::vector<std::pair<Index, Index>> merged;
    Index visits = 0;
    while (!runs.empty()) {
        std::vector<sparse::Records> stretch = runs.next_stretch(format, stretch_length);
        visits += std::ssize(stretch);
        for (const sparse::Records& chunk : sparse::radix_sort(format, std::move(stretch))) {
            const Entries entries = format.unpack(chunk);
            for (Index i = 0; i < entries.count(); ++i) {
                merged.emplace_back(entries.axis(0)[i], entries.values.data<Index>()[i]);
            }
        }
    }
    CHECK(merged == expected);
    CHECK(visits <= 2 * std::ssize(expected));
}

}  // namespace eindb::test
