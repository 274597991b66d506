#include <cmath>
#include <thread>

#include "core/base/element.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "tests/unit/core/engine/fixture.h"

namespace eindb::test {

TEST_CASE("ranges intersect exactly, and their hull holds both") {
    Dice dice;
    for (int round = 0; round < 2000; ++round) {
        const Range a = dice.range_within(60);
        const Range b = dice.range_within(60);
        const auto common = intersection({a}, {b});
        const Range both = hull({a}, {b})[0];
        bool agrees = true;
        for (Index i = 0; i < 60; ++i) {
            agrees &= (common && (*common)[0].contains(i)) == (a.contains(i) && b.contains(i));
            agrees &= both.contains(i) || !(a.contains(i) || b.contains(i));
        }
        REQUIRE(agrees);
    }
}

TEST_CASE("sequential cells do not depend on the first extent, and nest") {
    CHECK(Grid::sequential({1, 384}, 65536).cell() == Shape{128, 384});
    CHECK(Grid::sequential({1000000, 384}, 65536).cell() == Shape{128, 384});
    CHECK(Grid::sequential({1000000, 384}, 32768).cell() == Shape{64, 384});
    CHECK(Grid::sequential({10, 100000}, 65536).cell() == Shape{1, 65536});
    CHECK(Grid::sequential({}, 8).size() == 1);
    CHECK(Grid::sequential({5, 0}, 8).size() == 0);
}

TEST_CASE("half types round to nearest, ties to even") {
    CHECK(Float16(1 + 0x1p-11).bits == 0x3C00);
    CHECK(Float16(1 + 0x1p-11 + 0x1p-40).bits == 0x3C01);
    CHECK(Float16(1 + 0x3p-11).bits == 0x3C02);
    CHECK(Float16(65519).bits == 0x7BFF);
    CHECK(Float16(65520).bits == 0x7C00);
    CHECK(Float16(0x1p-25).bits == 0);
    CHECK(Float16(-0x1.01p-25).bits == 0x8001);
    CHECK(BFloat16(1 + 0x3p-8).bits == 0x3F82);
    CHECK(BFloat16(1e39).bits == 0x7F80);
    CHECK(std::isnan(static_cast<float>(BFloat16(std::nan("")))));

    Float16 half{};
    bool round_trips = true;
    for (half.bits = 0; half.bits <= 0x7C00; ++half.bits) {
        round_trips &= Float16(static_cast<float>(half)).bits == half.bits;
    }
    CHECK(round_trips);
}

TEST_CASE("a parallel loop reports its lowest failure, and stops when its job is cancelled") {
    const SmallEngine engine;
    const auto failing = [](Index item) {
        if (item >= 40) fail(ErrorCode::bad_request, "item {}", item);
    };
    CHECK(failure_of([&] { parallel_for(1000, failing); }) == "bad_request: item 40");

    Job job;
    const Job::Scope scope(&job);
    const auto cancelling = [&](Index /*item*/) {
        parallel_for(4, [&](Index /*inner*/) { job.cancel(); });
    };
    CHECK(failure_of([&] { parallel_for(1000, cancelling); }).starts_with("timeout"));
}

TEST_CASE("working memory is shared, and given back") {
    const SmallEngine engine(2000);
    {
        const auto first = Reservation::attempt(600);
        REQUIRE(first);
        CHECK_FALSE(Reservation::attempt(600));
        CHECK(failure_of([] { Reservation::require(600, "this"); }).starts_with("busy"));
        CHECK(failure_of([] { Reservation::require(1001, "this"); }).starts_with("too_large"));
    }
    CHECK(Reservation::attempt(1000));
}

TEST_CASE("the cache stays within its capacity, and a scan does not displace what is used") {
    const SmallEngine engine(std::size_t{4} << 20U);
    cache::clear();
    const std::uint64_t space = cache::new_space();
    const auto add = [&](std::uint64_t item) {
        cache::insert({space, item}, std::make_shared<int>(), 65536);
    };

    add(0);
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
    REQUIRE(cache::find({space, 0}));
    for (std::uint64_t item = 1; item < 1000; ++item) add(item);

    CHECK(cache::find({space, 0}));
    CHECK_FALSE(cache::find({space, 1}));
    CHECK(cache::statistics().bytes <= std::size_t{3} << 20U);
}

}  // namespace eindb::test
