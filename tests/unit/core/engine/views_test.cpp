#include <algorithm>

#include "core/exec/scratch.h"
#include "core/memory/buffer_pool.h"
#include "core/ops/assign.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/tensor/staging.h"
#include "tests/unit/core/engine/fixture.h"

namespace eindb::test {
namespace {

Index offset_in(const Shape& shape, const Region& region, const Coordinate& position) {
    Index offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        offset = offset * shape[axis] + region[axis].at(position[axis]);
    return offset;
}

/// A random shape of 5040 elements, with an axis of extent 1 now and then.
Shape random_factoring(Dice& dice) {
    Shape shape(dice.roll(1, 5), 1);
    for (const Index prime : {2, 2, 2, 2, 3, 3, 5, 7})
        shape[dice.roll(0, std::ssize(shape) - 1)] *= prime;
    return shape;
}

}  // namespace

TEST_CASE("any region of any reshape has the elements at its offsets") {
    const SmallEngine engine;
    Dice dice;
    for (int round = 0; round < 400; ++round) {
        const Shape from = random_factoring(dice);
        const Shape to = random_factoring(dice);
        const Region region = dice.region_within(to);
        CAPTURE(from, to, round);
        // Used twice, the computed input is held over just the window that the reshape asks for.
        const Expr input = offsets(from) + number(0);
        const Expr picked = slice(reshape(input, to), region);
        const Expr twice = picked + slice(reshape(input, to), region) * number(0);
        REQUIRE(streamed(twice) == tabulate(picked.shape(), [&](const Coordinate& at) {
                    return offset_in(to, region, at);
                }));
    }
}

TEST_CASE("a transposed copy moves each element, whatever its size and the edges") {
    const DType dtype =
        GENERATE(DType::uint8, DType::uint16, DType::float32, DType::float64, DType::complex128);
    const Index rows = GENERATE(Index{2}, 16, 20, 49);
    const Index columns = GENERATE(Index{3}, 16, 40, 67);
    const Index step = GENERATE(Index{1}, 2);
    Dice dice;
    const Array all = Array::allocate(dtype, {rows + 1, step * columns + 1});
    std::generate_n(all.mutable_data<std::uint8_t>(), all.size_bytes(),
                    [&] { return dice.roll(0, 255); });
    const Array part = all.slice({{1, rows}, {1, columns, step}});
    const Array turned = part.transposed({1, 0}).contiguous();
    Index wrong = 0;
    for (Index i = 0; i < rows * columns; ++i) {
        const Scalar original = part.at({i % rows, i / rows});
        const std::byte* copied = turned.data() + i * item_size(dtype);
        wrong += std::equal(copied, copied + item_size(dtype), original.bytes()) ? 0 : 1;
    }
    CHECK(wrong == 0);
}

TEST_CASE("a transpose larger than memory reads its input once") {
    const SmallEngine engine(std::size_t{64} << 10U);
    const Shape shape =
        GENERATE(Shape{300, 200}, Shape{7, 9000}, Shape{9000, 7}, Shape{40, 37, 41});
    const auto stored = std::make_shared<CountingTensor>(shape);
    Axes reversed = all_axes(shape.size());
    std::ranges::reverse(reversed);

    const Expr turned = transpose(leaf(stored), reversed);
    CHECK(streamed(turned) == tabulate(turned.shape(), [&](Coordinate at) {
              std::ranges::reverse(at);
              return offset_in(shape, whole(shape), at);
          }));
    CHECK(stored->blocks_read == stored->grid().size());
    CHECK(Reservation::claimed() == 0);
}

TEST_CASE("operands in crossed orders are combined, in memory and out of it") {
    const SmallEngine engine(GENERATE(std::size_t{64} << 10U, std::size_t{64} << 20U), 2048);
    const Expr x = offsets({211, 211});
    CHECK(streamed(x - transpose(x, {1, 0})) ==
          tabulate(x.shape(), [](const Coordinate& at) { return 210 * (at[0] - at[1]); }));
}

TEST_CASE("patches land, leave earlier states alone, and spill") {
    const SmallEngine engine(std::size_t{64} << 10U, 8192);
    const Shape shape{90, 70};
    const std::uint64_t spilled_before = spilled_bytes();
    Dice dice;
    const Expr original = offsets(shape);
    Expr x = original;
    std::vector<double> expected = streamed(original);
    for (int round = 1; round <= 100; ++round) {
        const Region region = dice.region_within(shape);
        x = assign(x, {region, full(shape_of(region), Scalar::floating(-round))});
        Coordinate at(2);
        do {
            expected[offset_in(shape, region, at)] = -round;
        } while (advance(at, shape_of(region)));
    }
    CHECK(streamed(x) == expected);
    CHECK(spilled_bytes() > spilled_before);
    CHECK(streamed(original) ==
          tabulate(shape, [](const Coordinate& at) { return at[0] * 70 + at[1]; }));
}

TEST_CASE("scratch space takes bytes in any pieces, and counts the rows") {
    const SmallEngine engine(std::size_t{32} << 10U, 8192);
    const Shape shape = GENERATE(Shape{5000}, Shape{700, 9}, Shape{3, 2500}, Shape{1, 2});
    const std::vector<double> values = streamed(offsets(shape));
    Shape open_ended = shape;
    open_ended[0] = 0;

    const auto writer = scratch().dense_writer(DType::float64, open_ended);
    for (auto rest = std::as_bytes(std::span(values)); !rest.empty();) {
        const std::size_t count = std::min<std::size_t>(rest.size(), 1001);
        writer->write(rest.first(count));
        rest = rest.subspan(count);
    }
    const Expr staged = leaf(writer->finish());
    CHECK(staged.shape() == shape);
    CHECK(streamed(staged) == values);
}

}  // namespace eindb::test
