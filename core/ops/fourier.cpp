#include "core/ops/fourier.h"

#include "core/base/error.h"
#include "core/ops/batched_node.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

Expr cut_or_padded(const Expr& rows, Index length) {
    const Index missing = length - rows.shape()[1];
    if (missing <= 0) return narrow(rows, 1, 0, length);
    return concatenate({rows, full({rows.shape()[0], missing}, Scalar::zero(rows.dtype()))}, 1);
}

TensorType transformed_type(const Expr& rows, const Fourier& fourier) {
    const bool is_real = fourier.is_inverse && fourier.is_real;
    return {is_real ? real_dtype(rows.dtype()) : promote(rows.dtype(), DType::complex64),
            {rows.shape()[0], fourier.is_inverse ? fourier.length : fourier.spectrum_length()}};
}

class FourierNode final : public BatchedNode {
public:
    FourierNode(const Expr& rows, const Fourier& fourier)
        : BatchedNode(transformed_type(rows, fourier), {rows}), fourier_(fourier) {}

    std::string describe() const override {
        return fmt::format("FFT of length {}", fourier_.length);
    }

    /// The adjoint is the opposite transform, but most terms of a real row's spectrum stand for
    /// two.
    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        Fourier opposite = fourier_;
        opposite.is_inverse = !fourier_.is_inverse;
        if (!fourier_.is_real) return fourier_transform(grad, opposite, 1);
        const Expr twice = iota({fourier_.spectrum_length()}) * number(Scalar::integer(2));
        const Expr is_paired = op::mod(twice, number(Scalar::integer(fourier_.length)));
        const Expr copies =
            cast(where(is_paired, number(2.0), number(1.0)), real_dtype(grad.dtype()));
        return fourier_.is_inverse ? fourier_transform(grad, opposite, 1) * copies
                                   : fourier_transform(grad / copies, opposite, 1);
    }

private:
    dense::ItemWork work() const override { return dense::fourier_rows(fourier_); }

    Fourier fourier_;
};

}  // namespace

Expr fourier_transform(const Expr& x, const Fourier& fourier, std::size_t axis) {
    const bool takes_reals = fourier.is_real && !fourier.is_inverse;
    const bool gives_reals = fourier.is_real && fourier.is_inverse;
    if (takes_reals && is_complex(x.dtype())) {
        fail(ErrorCode::type_error, "it takes real values, not {}; use fft", to_string(x.dtype()));
    }
    const DType given = is_inexact(x.dtype()) ? x.dtype() : DType::float64;
    const DType spectrum = promote(given, DType::complex64);
    const DType working = fourier.is_short() ? spectrum : DType::complex128;

    const Expr rows = cast(to_rows(with_layout(x, Layout::dense), axis),
                           takes_reals ? real_dtype(working) : working);
    const Index length = fourier.is_inverse ? fourier.spectrum_length() : fourier.length;
    const Expr results = make_node<FourierNode>(cut_or_padded(rows, length), fourier);
    return from_rows(cast(results, gives_reals ? real_dtype(given) : spectrum), x.shape(), axis);
}

}  // namespace eindb
