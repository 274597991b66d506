#include <array>
#include <utility>

#include "core/kernels/fourier.h"
#include "core/kernels/fourier/dft.h"
#include "core/kernels/fourier/pack.h"

namespace eindb {
namespace {

/// A real row of even length is transformed as half as many complex numbers.
bool is_halved(const Fourier& fourier) { return fourier.is_real && fourier.length % 2 == 0; }

Index dft_length(const Fourier& fourier) { return fourier.length / (is_halved(fourier) ? 2 : 1); }

/// One row for each lane of `P`. Where there are too few, the last is repeated.
template <class P>
class PackedRows {
public:
    using Real = typename P::Real;

    PackedRows(const void* rows, Index first, Index count, Index reals_per_row) {
        for (std::size_t i = 0; i < P::lanes; ++i) {
            const Index row = std::min<Index>(first + i, count - 1);
            rows_[i] = const_cast<Real*>(static_cast<const Real*>(rows)) + row * reals_per_row;
        }
    }

    P real(Index position) const { return gather(position, std::make_index_sequence<P::lanes>{}); }
    std::complex<P> complex(Index position) const {
        return {real(2 * position), real(2 * position + 1)};
    }

    void set(Index position, P value) const {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < P::lanes; ++i) rows_[i][position] = value.lane[i];
    }
    void set(Index position, const std::complex<P>& value) const {
        set(2 * position, value.real());
        set(2 * position + 1, value.imag());
    }

private:
    template <std::size_t... i>
    P gather(Index position, std::index_sequence<i...> /*lanes*/) const {
        P pack;
        pack.lane = decltype(pack.lane){rows_[i][position]...};
        return pack;
    }

    std::array<Real*, P::lanes> rows_;
};

/// An inverse is the conjugate of the forward transform of the conjugate.
template <class P>
class PackedPlan final : public FourierPlan {
public:
    explicit PackedPlan(const Fourier& fourier)
        : fourier_(fourier), n_(dft_length(fourier)), dft_(n_) {
        for (Index k = 0; is_halved(fourier) && k <= n_; ++k) {
            twists_.push_back(root_of_unity<P>(0.25 + static_cast<double>(k) / fourier.length));
        }
    }

    void run(const void* in, void* out, Index rows) const override {
        const Index signal = fourier_.is_real ? fourier_.length : 2 * fourier_.length;
        const Index spectrum = 2 * fourier_.spectrum_length();
        const bool is_inverse = fourier_.is_inverse;
        std::vector<Complex> terms(dft_.room());
        std::vector<Complex> sums(dft_.room());
        for (Index first = 0; first < rows; first += P::lanes) {
            const Rows from(in, first, rows, is_inverse ? spectrum : signal);
            const Rows to(out, first, rows, is_inverse ? signal : spectrum);
            is_inverse ? load_spectrum(from, terms.data()) : load_signal(from, terms.data());
            dft_.transform(terms.data(), sums.data());
            is_inverse ? store_signal(sums.data(), to) : store_spectrum(sums.data(), to);
        }
    }

private:
    using Complex = std::complex<P>;
    using Rows = PackedRows<P>;

    bool is_odd_real() const { return fourier_.is_real && !is_halved(fourier_); }

    void load_signal(const Rows rows, Complex* terms) const {
        if (is_odd_real()) {
            for (Index j = 0; j < n_; ++j) terms[j] = rows.real(j);
        } else {
            for (Index j = 0; j < n_; ++j) terms[j] = rows.complex(j);
        }
    }

    void store_signal(const Complex* sums, const Rows rows) const {
        const P scale = fourier_.scale;
        if (is_odd_real()) {
            for (Index j = 0; j < n_; ++j) rows.set(j, sums[j].real() * scale);
        } else {
            for (Index j = 0; j < n_; ++j) rows.set(j, conj(sums[j]) * scale);
        }
    }

    /// Turns term `k` and its mirror image in a halved transform into twice that of the whole, and
    /// back.
    Complex untangled(Index k, const Complex& term, const Complex& mirrored) const {
        return term + conj(mirrored) + twists_[k] * (term - conj(mirrored));
    }

    void store_spectrum(const Complex* sums, const Rows rows) const {
        if (!is_halved(fourier_)) {
            const P scale = fourier_.scale;
            const Index count = fourier_.spectrum_length();
            for (Index k = 0; k < count; ++k) rows.set(k, sums[k] * scale);
            if (fourier_.is_real) rows.set(1, P(0));
            return;
        }
        const P half = fourier_.scale / 2;
        for (Index k = 1; k < n_; ++k) rows.set(k, untangled(k, sums[k], sums[n_ - k]) * half);
        rows.set(0, Complex((sums[0].real() + sums[0].imag()) * (half + half)));
        rows.set(n_, Complex((sums[0].real() - sums[0].imag()) * (half + half)));
    }

    /// Terms that must be real lose their imaginary part.
    void load_spectrum(const Rows rows, Complex* terms) const {
        if (!fourier_.is_real) {
            for (Index k = 0; k < n_; ++k) terms[k] = conj(rows.complex(k));
        } else if (is_odd_real()) {
            terms[0] = rows.real(0);
            for (Index k = 1; k <= n_ / 2; ++k) terms[k] = conj(terms[n_ - k] = rows.complex(k));
        } else {
            terms[0] = {rows.real(0) + rows.real(2 * n_), rows.real(2 * n_) - rows.real(0)};
            for (Index k = 1; k < n_; ++k) {
                terms[k] = untangled(k, conj(rows.complex(k)), conj(rows.complex(n_ - k)));
            }
        }
    }

    Fourier fourier_;
    Index n_;
    Dft<P> dft_;
    /// -i exp(-2 pi i k / length).
    std::vector<Complex> twists_;
};

}  // namespace

Index padded_dft_length(Index length) {
    Index rest = length;
    for (const Index prime : {2, 3, 5}) {
        while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
    const Index least = checked_multiply(length, 2) - 1;
    Index best = checked_multiply(least, 2);
    for (Index padded : {1, 3, 5, 9, 15, 25}) {
        while (padded < least) padded *= 2;
        best = std::min(best, padded);
    }
    return best;
}

Index Fourier::working_bytes() const {
    // The roots, the terms, the sums and the twists, and for a convolution its chirp and filter.
    const Index n = dft_length(*this);
    const Index padded = padded_dft_length(n);
    return byte_count(DType::complex128, {padded, padded == n ? 4 : 6, is_short() ? 2 : 1});
}

std::unique_ptr<FourierPlan> FourierPlan::create(const Fourier& fourier, DType precision) {
    if (!fourier.is_short()) return std::make_unique<PackedPlan<Pack<double, 1>>>(fourier);
    if (precision == DType::float64) return std::make_unique<PackedPlan<Pack<double, 2>>>(fourier);
    return std::make_unique<PackedPlan<Pack<float, 4>>>(fourier);
}

}  // namespace eindb
