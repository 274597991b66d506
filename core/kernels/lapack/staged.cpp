#include "core/kernels/lapack/staged.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/parallel.h"
#include "core/kernels/lapack/routines.h"
#include "core/memory/reservation.h"

namespace eindb::lapack {
namespace {

void side_by_side(const std::vector<std::function<void()>>& steps) {
    parallel_for(std::ssize(steps), [&](Index i) { steps[i](); });
}

/// The panels have one width whatever the number of threads, so that changes no bit.
void multiply_squares(Index n, const double* a, const double* b, double* out) {
    constexpr Index width = 256;
    parallel_for(ceil_div(n, width), [&](Index panel) {
        const Index first = panel * width;
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, std::min(width, n - first), n, 1,
                    a, n, b + first * n, n, 0, out + first * n, n);
    });
}

}  // namespace

bool suits_stages(Index n, const double* a) {
    if (n < 256) return false;
    const double largest = std::abs(a[cblas_idamax(n * n, a, 1)]);
    return largest > 1e-100 && largest < 1e100;
}

bool staged_svd(Index n, double* a, double* out) {
    std::vector<double> above(n);
    std::vector<double> left_tau(n);
    std::vector<double> right_tau(n);
    blasint info = 0;
    with_workspace<double>([&](double* work, blasint size) {
        dgebrd_(n, n, a, n, out, above.data(), left_tau.data(), right_tau.data(), work, size, info);
    });

    const Buffer memory = allocate_buffer(sizeof(double) * (6 * n * n + 4 * n));
    auto* right = reinterpret_cast<double*>(memory.get());
    double* u = std::copy_n(a, n * n, right);
    double* vt = u + n * n;
    const auto solve_band = [&] {
        std::vector<blasint> integer_work(8 * n);
        dbdsdc_('U', 'I', n, out, above.data(), u, n, vt, n, nullptr, nullptr, vt + n * n,
                integer_work.data(), info, 1, 1);
    };
    const auto make_turn = [n](char side, double* reflectors, const double* tau) {
        blasint status = 0;
        with_workspace<double>([&](double* work, blasint size) {
            dorgbr_(side, n, n, n, reflectors, n, tau, work, size, status, 1);
        });
    };
    side_by_side({solve_band, [&] { make_turn('Q', a, left_tau.data()); },
                  [&] { make_turn('P', right, right_tau.data()); }});
    multiply_squares(n, a, u, out + n);
    multiply_squares(n, vt, right, out + n + n * n);
    return info == 0;
}

bool staged_eigh(Index n, double* a, double* out) {
    std::vector<double> beside(n);
    std::vector<double> tau(n);
    blasint info = 0;
    with_workspace<double>([&](double* work, blasint size) {
        dsytrd_('L', n, a, n, out, beside.data(), tau.data(), work, size, info, 1);
    });

    const Index work_size = n * n + 4 * n + 1;
    const Buffer memory = allocate_buffer(sizeof(double) * (n * n + work_size));
    auto* vectors = reinterpret_cast<double*>(memory.get());
    const auto solve_band = [&] {
        std::vector<blasint> integer_work(5 * n + 3);
        dstedc_('I', n, out, beside.data(), vectors, n, vectors + n * n, work_size,
                integer_work.data(), std::ssize(integer_work), info, 1);
    };
    const auto make_turn = [&] {
        blasint status = 0;
        with_workspace<double>([&](double* work, blasint size) {
            dorgtr_('L', n, a, n, tau.data(), work, size, status, 1);
        });
    };
    side_by_side({solve_band, make_turn});
    multiply_squares(n, a, vectors, out + n);
    return info == 0;
}

}  // namespace eindb::lapack
