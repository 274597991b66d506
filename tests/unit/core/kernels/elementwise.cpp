// Each float kernel on each instruction set, against the C library in long double.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <set>
#include <vector>

#include "core/kernels/table.h"
#include "core/kernels/vectors.h"
#include "tests/unit/core/kernels/targets.h"

namespace eindb {
namespace {

using Exact = long double;

struct Reference {
    std::string_view name;
    Exact (*function)(Exact, Exact);
    /// The most error allowed, in units in the last place; 0.5 means correctly rounded.
    double ulps = 1;
    bool is_binary = false;
};

Exact exact_logaddexp(Exact a, Exact b) {
    if (a == b) return a + std::log(Exact{2});
    return (a > b ? a : b) + std::log1p(std::exp(-std::abs(a - b)));
}

// The baseline is the C library in working precision, whose bounds reach 3 ULP.
const std::vector<Reference>& references() {
    static const std::vector<Reference> all{
        {"exp", [](Exact x, Exact) { return std::exp(x); }},
        {"expm1", [](Exact x, Exact) { return std::expm1(x); }},
        {"log", [](Exact x, Exact) { return std::log(x); }},
        {"log1p", [](Exact x, Exact) { return std::log1p(x); }},
        {"log2", [](Exact x, Exact) { return std::log2(x); }},
        {"log10", [](Exact x, Exact) { return std::log10(x); }, 3},
        {"sin", [](Exact x, Exact) { return std::sin(x); }},
        {"cos", [](Exact x, Exact) { return std::cos(x); }},
        {"tan", [](Exact x, Exact) { return std::tan(x); }, 2},
        {"asin", [](Exact x, Exact) { return std::asin(x); }},
        {"acos", [](Exact x, Exact) { return std::acos(x); }},
        {"atan", [](Exact x, Exact) { return std::atan(x); }},
        {"sinh", [](Exact x, Exact) { return std::sinh(x); }, 3},
        {"cosh", [](Exact x, Exact) { return std::cosh(x); }, 3},
        {"tanh", [](Exact x, Exact) { return std::tanh(x); }, 3},
        {"asinh", [](Exact x, Exact) { return std::asinh(x); }, 3},
        {"acosh", [](Exact x, Exact) { return std::acosh(x); }, 3},
        {"atanh", [](Exact x, Exact) { return std::atanh(x); }, 3},
        {"cbrt", [](Exact x, Exact) { return std::cbrt(x); }, 4},
        {"erf", [](Exact x, Exact) { return std::erf(x); }},
        {"erfc", [](Exact x, Exact) { return std::erfc(x); }, 5},
        {"sigmoid", [](Exact x, Exact) { return 1 / (1 + std::exp(-x)); }, 3},
        {"softplus", [](Exact x, Exact) { return exact_logaddexp(x, 0); }, 3},
        {"atan2", [](Exact y, Exact x) { return std::atan2(y, x); }, 2, true},
        {"pow", [](Exact x, Exact y) { return std::pow(x, y); }, 1, true},
        {"hypot", [](Exact x, Exact y) { return std::hypot(x, y); }, 1, true},

        {"add", [](Exact x, Exact y) { return x + y; }, 0.5, true},
        {"sub", [](Exact x, Exact y) { return x - y; }, 0.5, true},
        {"mul", [](Exact x, Exact y) { return x * y; }, 0.5, true},
        {"div", [](Exact x, Exact y) { return x / y; }, 0.5, true},
        {"sqrt", [](Exact x, Exact) { return std::sqrt(x); }, 0.5},
        {"square", [](Exact x, Exact) { return x * x; }, 0.5},
        {"reciprocal", [](Exact x, Exact) { return 1 / x; }, 0.5},
        {"negative", [](Exact x, Exact) { return -x; }, 0},
        {"abs", [](Exact x, Exact) { return std::abs(x); }, 0},
        {"floor", [](Exact x, Exact) { return std::floor(x); }, 0},
        {"ceil", [](Exact x, Exact) { return std::ceil(x); }, 0},
        {"trunc", [](Exact x, Exact) { return std::trunc(x); }, 0},
        {"rint", [](Exact x, Exact) { return std::rint(x); }, 0},
    };
    return all;
}

/// The edges of the type and of each function's domain, with both signs.
template <class T>
std::vector<T> edge_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{0,
                          Limits::denorm_min(),
                          3 * Limits::denorm_min(),
                          Limits::min() / 3,
                          Limits::min(),
                          Limits::epsilon(),
                          1 - Limits::epsilon(),
                          1 + Limits::epsilon(),
                          Limits::max() / 3,
                          Limits::max(),
                          Limits::infinity(),
                          Limits::quiet_NaN()};
    for (const double x :
         {1e-30,  1e-10, 0.5,   1.0,   1.5,  2.0,       2.5,   3.0,   3.141592653589793,
          10.0,   20.0,  88.5,  88.72, 89.0, 89.4,      100.0, 103.5, 709.5,
          709.78, 710.0, 710.4, 745.0, 1e4,  8388607.5, 1e10,  1e19,  1e20,
          1e30,   2e38}) {
        values.push_back(static_cast<T>(x));
    }
    for (const T x : std::vector(values)) values.push_back(-x);
    return values;
}

template <class T>
struct Arguments {
    std::vector<T> x;
    std::vector<T> y;

    explicit Arguments(bool is_binary) {
        const std::vector<T> edges = edge_values<T>();
        for (const T a : edges) {
            for (const T b : is_binary ? edges : std::vector<T>{0}) add(a, b);
        }
        std::mt19937_64 random(7);
        std::normal_distribution<T> moderate(0, 3);
        using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
        const auto anything = [&] { return std::bit_cast<T>(static_cast<Bits>(random())); };
        for (int i = 0; i < 1001; ++i) {
            const T a = i % 2 == 0 ? moderate(random) : anything();
            const T b = i % 4 != 1 ? moderate(random) : anything();
            // The C library treats a signalling NaN otherwise than a quiet one.
            if (!std::isnan(a) && !std::isnan(b)) add(a, b);
        }
    }

    void add(T a, T b) {
        x.push_back(a);
        y.push_back(b);
    }
};

template <class T>
constexpr DType float_dtype = sizeof(T) == 4 ? DType::float32 : DType::float64;

template <class T>
std::vector<T> run_kernel(std::string_view name, const T* x, const T* y, std::size_t count) {
    constexpr T guard = 12345;
    std::vector<T> out(count + 1, guard);
    const std::array<const void*, 2> operands{x, y};
    find_kernel(name, float_dtype<T>)(operands.data(), out.data(), count);
    if (out.back() != guard) FAIL(name << " wrote past the end");
    out.pop_back();
    return out;
}

template <class T>
bool is_within(T got, Exact exact, double ulps) {
    const auto rounded = static_cast<T>(exact);
    if (std::isnan(rounded) || std::isnan(got)) return std::isnan(rounded) && std::isnan(got);
    if (std::signbit(got) != std::signbit(rounded)) return false;
    if (got == rounded) return true;
    const Exact ulp = std::abs(rounded) - std::nextafter(std::abs(rounded), T{-1});
    return std::isfinite(rounded) && std::abs(got - exact) <= ulps * ulp * 1.001;
}

template <class T>
void check_accuracy(const Reference& reference) {
    const Arguments<T> given(reference.is_binary);
    test::on_each_target([&] {
        const auto got = run_kernel(reference.name, given.x.data(), given.y.data(), given.x.size());
        std::string misses;
        for (std::size_t i = 0; i < got.size() && misses.size() < 500; ++i) {
            const Exact exact = reference.function(given.x[i], given.y[i]);
            if (is_within(got[i], exact, reference.ulps)) continue;
            misses += fmt::format("{}({}, {}) is {}, not {}\n", reference.name, given.x[i],
                                  given.y[i], got[i], static_cast<T>(exact));
        }
        INFO(misses);
        CHECK(misses.empty());
    });
}

template <class T>
bool same_bits(T a, T b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <class T>
void check_tails(std::string_view name) {
    const Arguments<T> given(false);
    const T* x = given.x.data();
    const T* y = x + 50;
    test::on_each_target([&] {
        const auto all = run_kernel(name, x, y, 200);

        for (std::size_t count = 0; count <= 70; ++count) {
            const auto part = run_kernel(name, x + count, y + count, count);
            for (std::size_t i = 0; i < count; ++i) {
                if (same_bits(part[i], all[count + i])) continue;
                FAIL(fmt::format("{}({}, {}) is {} or {}", name, x[count + i], y[count + i],
                                 part[i], all[count + i]));
            }
        }
        SUCCEED();
    });
}

template <class T>
void check_logaddexp() {
    const Arguments<T> given(true);
    test::on_each_target([&] {
        const auto got = run_kernel("logaddexp", given.x.data(), given.y.data(), given.x.size());
        for (std::size_t i = 0; i < got.size(); ++i) {
            const Exact exact = exact_logaddexp(given.x[i], given.y[i]);
            // Its two terms may cancel, so near zero the bound is absolute.
            const Exact bound = 4 * std::numeric_limits<T>::epsilon() * (std::abs(exact) + 1);
            if (is_within(got[i], exact, 0) ||
                (std::isfinite(exact) && std::abs(got[i] - exact) <= bound))
                continue;
            FAIL_CHECK("logaddexp(" << given.x[i] << ", " << given.y[i] << ") is " << got[i]);
        }
    });
}

template <class T>
void check_whole_power(int exponent) {
    // The powers of these sweep both ends of the range, where the kernel changes its method.
    std::vector<T> x = Arguments<T>(false).x;
    for (int i = -1100; i <= 1100; ++i)
        x.push_back(static_cast<T>(std::exp2(1.003 * i / exponent)));
    std::vector<T> y(x.size(), static_cast<T>(exponent));
    for (std::size_t i = 0; i < y.size(); i += 37) y[i] = static_cast<T>(i % 70) / 2 - 17;
    test::on_each_target([&] {
        const auto got = run_kernel("pow", x.data(), y.data(), x.size());
        for (std::size_t i = 0; i < got.size(); ++i) {
            const T alone = run_kernel("pow", &x[i], &y[i], 1)[0];
            if (is_within(got[i], std::pow(Exact{x[i]}, Exact{y[i]}), 1) &&
                same_bits(alone, got[i]))
                continue;
            FAIL(fmt::format("{} ** {} is {}, or {} alone", x[i], y[i], got[i], alone));
        }
        SUCCEED();
    });
}

/// Random bytes, a quarter of them zero; for bool, zeros and ones.
std::vector<std::uint64_t> random_elements(DType dtype, std::size_t count, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::uint64_t> words(2 * count);
    for (std::uint64_t& word : words) {
        word = random() % 4 == 0 ? 0 : random();
        if (dtype == DType::boolean) word &= 0x0101'0101'0101'0101U;
    }
    return words;
}

TEST_CASE("float kernels are accurate at the edges of their domains, on each target") {
    for (const Reference& reference : references()) {
        check_accuracy<float>(reference);
        check_accuracy<double>(reference);
    }
    check_logaddexp<float>();
    check_logaddexp<double>();
}

TEST_CASE("small whole powers are as accurate as other powers, on each target") {
    for (const int exponent : {-16, -7, -3, -1, 1, 3, 4, 5, 15, 16}) {
        check_whole_power<float>(exponent);
        check_whole_power<double>(exponent);
    }
}

TEST_CASE("what is computed in float64 for float32 is within a little over half an ULP") {
    std::vector<float> x;
    for (auto bits = std::bit_cast<std::uint32_t>(1e-5F); x.empty() || x.back() < 1e12;
         bits += 4999)
        x.push_back(std::bit_cast<float>(bits));
    for (int i = -5000; i < 5000; ++i) x.push_back(static_cast<float>(i * std::numbers::pi / 2));
    for (const Reference& reference : references()) {
        if (reference.name != "sin" && reference.name != "cos" && reference.name != "tanh")
            continue;
        test::on_each_target([&] {
            if (!has_vectors()) return;
            const auto got = run_kernel(reference.name, x.data(), x.data(), x.size());
            for (std::size_t i = 0; i < got.size(); ++i) {
                if (std::abs(got[i]) <= 1 && is_within(got[i], reference.function(x[i], 0), 0.52))
                    continue;
                FAIL(fmt::format("{}({}) is {}", reference.name, x[i], got[i]));
            }
            SUCCEED();
        });
    }
}

TEST_CASE("a value does not depend on its neighbours, its alignment or the length of the run") {
    for (const Reference& reference : references()) {
        check_tails<float>(reference.name);
        check_tails<double>(reference.name);
    }
}

TEST_CASE("integer kernels give the same bytes on each target") {
    constexpr std::size_t count = 301;
    for (const DType dtype : all_dtypes) {
        if (is_inexact(dtype)) continue;
        const auto a = random_elements(dtype, count, 1);
        const auto b = random_elements(dtype, count, 2);
        const std::array<const void*, 4> operands{a.data(), b.data(), a.data() + 1, b.data() + 1};
        for (std::size_t row = 0; row < arithmetic_kernels().size(); ++row) {
            std::set<std::vector<std::uint64_t>> results;
            test::on_each_target([&] {
                const Kernel kernel =
                    arithmetic_kernels()[row].kernels[static_cast<std::size_t>(dtype)];
                std::vector<std::uint64_t> out(count);
                if (kernel != nullptr) kernel(operands.data(), out.data(), count);
                results.insert(out);
            });
            INFO(arithmetic_kernels()[row].name << " on " << to_string(dtype));
            CHECK(results.size() == 1);
        }
    }
}

TEST_CASE("choosing a target changes the kernels") {
    std::vector<Kernel> kernels;
    test::on_each_target([&] { kernels.push_back(find_kernel("exp", DType::float32)); });
    CHECK(std::set(kernels.begin(), kernels.end()).size() == kernels.size());
}

}  // namespace
}  // namespace eindb
