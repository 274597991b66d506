#include "core/kernels/complex.h"

#include <limits>
#include <random>
#include <vector>

#include "core/kernels/table.h"
#include "tests/unit/core/kernels/targets.h"

namespace eindb {
namespace {

/// Every pair of edges, then ordinary values; their number fills no whole vector.
template <class T>
std::vector<std::complex<T>> complex_samples() {
    using Limits = std::numeric_limits<T>;
    const std::vector<T> edges{0,
                               -T{0},
                               Limits::denorm_min(),
                               Limits::min(),
                               std::sqrt(Limits::min()),
                               -1,
                               3,
                               std::sqrt(Limits::max()),
                               Limits::max() / 2,
                               Limits::max(),
                               -Limits::infinity(),
                               Limits::quiet_NaN()};
    std::vector<std::complex<T>> samples;
    for (const T real : edges) {
        for (const T imag : edges) samples.emplace_back(real, imag);
    }
    std::mt19937_64 random(1);
    std::normal_distribution<T> part;
    for (int i = 0; i < 999; ++i)
        samples.emplace_back(part(random), std::ldexp(part(random), i % 9));
    return samples;
}

template <class T>
bool is_identical(T a, T b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <class T>
bool is_identical(std::complex<T> a, std::complex<T> b) {
    return is_identical(a.real(), b.real()) && is_identical(a.imag(), b.imag());
}

/// `is_right(result, a, b)` for each element, where `b` is a later sample.
template <class T, class Result, class Check>
void check_complex(std::string_view name, const Check& is_right) {
    const auto a = complex_samples<T>();
    const std::size_t count = a.size() - 14;
    const std::array<const void*, 2> operands{a.data(), a.data() + 14};
    test::on_each_target([&] {
        std::vector<Result> out(count + 1, 7);
        find_kernel(name, sizeof(T) == 4 ? DType::complex64 : DType::complex128)(operands.data(),
                                                                                 out.data(), count);
        for (std::size_t i = 0; i < count; ++i) {
            if (!is_right(out[i], a[i], a[i + 14]))
                FAIL(name << " of " << a[i] << " is " << out[i]);
        }
        CHECK(out.back() == Result{7});
    });
}

template <class T>
void check_complex_arithmetic() {
    using Z = std::complex<T>;
    check_complex<T, Z>("add", [](Z z, Z a, Z b) { return is_identical(z, a + b); });
    check_complex<T, Z>("sub", [](Z z, Z a, Z b) { return is_identical(z, a - b); });
    check_complex<T, Z>("mul", [](Z z, Z a, Z b) { return is_identical(z, plain_product(a, b)); });
    check_complex<T, Z>("square", [](Z z, Z a, Z) { return is_identical(z, plain_product(a, a)); });
    check_complex<T, Z>("negative", [](Z z, Z a, Z) { return is_identical(z, -a); });
    check_complex<T, Z>("conj", [](Z z, Z a, Z) { return is_identical(z, std::conj(a)); });
    check_complex<T, T>("real", [](T x, Z a, Z) { return is_identical(x, a.real()); });
    check_complex<T, T>("imag", [](T x, Z a, Z) { return is_identical(x, a.imag()); });
    check_complex<T, T>("abs", [](T x, Z a, Z) {
        const long double exact = std::abs(std::complex<long double>(a));
        const T ulp = std::nextafter(x, std::numeric_limits<T>::max()) - x;
        return is_identical(x, static_cast<T>(exact)) || std::abs(x - exact) < 0.75 * ulp;
    });
}

TEST_CASE("complex arithmetic on vectors gives what single elements do, on each target") {
    check_complex_arithmetic<float>();
    check_complex_arithmetic<double>();
}

}  // namespace
}  // namespace eindb
