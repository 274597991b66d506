#include "core/ops/elementwise.h"
#include "core/ops/products.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "tests/unit/core/engine/fixture.h"

namespace eindb::test {

TEST_CASE("a slice of a sum reads only its own blocks") {
    const SmallEngine engine;
    const auto a = std::make_shared<CountingTensor>(Shape{100, 32});
    const Expr row = subscript(leaf(a) + offsets({100, 32}), {Index{7}});
    CHECK(streamed(row) ==
          tabulate({32}, [](const Coordinate& at) { return 2 * (7 * 32 + at[0]); }));
    CHECK(a->blocks_read == 1);
}

TEST_CASE("a reduction under a broadcast is computed once") {
    const SmallEngine engine;
    const auto stored = std::make_shared<CountingTensor>(Shape{100, 32});
    const Expr x = leaf(stored);
    CHECK(streamed(x - reduction::min(x, {0})) ==
          tabulate(x.shape(), [](const Coordinate& at) { return 32 * at[0]; }));
    CHECK(stored->blocks_read == 2 * stored->grid().size());
}

TEST_CASE("a broadcast column leaves the blocks of a matrix whole") {
    const SmallEngine engine(Settings{}.memory_bytes, 16 << 10);
    const auto stored = std::make_shared<CountingTensor>(Shape{64, 512});
    const Expr column = offsets({64, 1});
    if (GENERATE(false, true)) evaluate(column);
    CHECK(streamed(sum(leaf(stored) - column, {1})) ==
          tabulate({64}, [](const Coordinate& at) { return 512 * 511 * at[0] + 512 * 511 / 2; }));
    CHECK(stored->blocks_read == stored->grid().size());
}

TEST_CASE("rows are reduced as they are first needed, and only once") {
    const SmallEngine engine(Settings{}.memory_bytes, 1024);
    const auto stored = std::make_shared<CountingTensor>(Shape{1003, 32});
    const Expr x = leaf(stored);
    const Expr lowest = reduction::min(x, {1}, true);
    const bool goes_through_loop = GENERATE(false, true);
    const DensePtr result = dense_view(plan(x - (goes_through_loop ? op::abs(lowest) : lowest)));
    CHECK(stored->blocks_read == 0);

    CHECK(result->read({{501, 1}, {7, 1}}).item().real() == 7);
    CHECK(stored->blocks_read == 2);
    CHECK(streamed(leaf(result)) ==
          tabulate(x.shape(), [](const Coordinate& at) { return at[1]; }));
    CHECK(stored->blocks_read == 2 * stored->grid().size() + 1);
}

TEST_CASE("rows that are reduced as they are needed can be read in any order") {
    const SmallEngine engine(GENERATE(std::size_t{32} << 10U, std::size_t{64} << 20U), 1024);
    const Expr x = offsets({37, 11, GENERATE(Index{21}, 64, 129)});
    const Index length = x.shape()[2];
    const Expr raised = x - reduction::min(x, {2}, true);
    const Expr y = reduction::max(raised, {2}, true) - raised;
    CHECK(streamed(transpose(y, {2, 1, 0})) ==
          tabulate({length, 11, 37}, [&](const Coordinate& at) { return length - 1 - at[0]; }));
    CHECK(streamed(subscript(y, {Slice{.step = -3}, Index{4}})) ==
          tabulate({13, length}, [&](const Coordinate& at) { return length - 1 - at[1]; }));
}

TEST_CASE("a fused loop takes rows of any length, with operands that repeat along either axis") {
    const Index length = GENERATE(Index{1}, 63, 64, 65, 127, 128, 129, 191, 192, 1025, 8192, 8257);
    const Expr x = narrow(offsets({5, length + 3}), 1, 2, length);
    const Expr column = offsets({5, 1});
    CHECK(streamed(where(op::lt(x, number(300.0)), x * column, offsets({length}) - x)) ==
          tabulate(x.shape(), [&](const Coordinate& at) {
              const Index value = at[0] * (length + 3) + at[1] + 2;
              return value < 300 ? value * at[0] : at[1] - value;
          }));
}

TEST_CASE("a chain that reads each link twice does not take exponential time") {
    const SmallEngine engine;
    Expr x = offsets({5000});
    for (int step = 0; step < 200; ++step) {
        const Index count = x.shape()[0] - 1;
        x = (narrow(x, 0, 0, count) + narrow(x, 0, 1, count)) / number(2);
    }
    CHECK(streamed(x) == tabulate({4800}, [](const Coordinate& at) { return at[0] + 100; }));
}

TEST_CASE("a very long chain is planned, read and freed without recursion") {
    Expr x = offsets({2, 2});
    for (int step = 0; step < 30000; ++step) x = transpose(x, {1, 0}) + number(1);
    CHECK(streamed(x) == std::vector<double>{30000, 30001, 30002, 30003});
}

TEST_CASE("products of every build are right, in memory and out of it") {
    const SmallEngine engine(GENERATE(std::size_t{32} << 10U, std::size_t{64} << 20U), 1024);
    const Shape sizes = GENERATE(Shape{70, 90, 50}, Shape{300, 40, 1}, Shape{1, 40, 300},
                                 Shape{3, 2000, 2}, Shape{20, 1500, 20}, Shape{130, 2, 130});
    const Index rows = sizes[0];
    const Index inner = sizes[1];
    const Index columns = sizes[2];
    const bool transposed = GENERATE(false, true);
    CAPTURE(sizes, transposed);

    const Expr a = transposed ? transpose(offsets({inner, rows}), {1, 0}) : offsets({rows, inner});
    const auto element = [&](const Coordinate& at) {
        Index sum = 0;
        for (Index k = 0; k < inner; ++k) {
            sum += (transposed ? k * rows + at[0] : at[0] * inner + k) * (k * columns + at[1]);
        }
        return sum;
    };
    CHECK(streamed(matmul(a, offsets({inner, columns}))) == tabulate({rows, columns}, element));
}

TEST_CASE("einsum multiplies the thin end of a chain first") {
    const Expr square = offsets({300, 300});
    const auto lines = explain({einsum("ij,jk,kl->il", {square, square, offsets({300, 2})})});
    int products = 0;
    for (const std::string& line : lines) {
        if (line.find("contract") == std::string::npos) continue;
        ++products;
        CHECK(line.find("float64[300, 2]") != std::string::npos);
    }
    CHECK(products == 2);
}

}  // namespace eindb::test
