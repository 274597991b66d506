#include "core/ops/fourier.h"

#include <cmath>

#include "core/base/error.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

double fourier_scale(const Value& norm, const Fourier& fourier) {
    const std::string name = norm.is_none() ? "backward" : norm.to_text();
    const auto length = static_cast<double>(fourier.length);
    if (name == "ortho") return 1 / std::sqrt(length);
    if (name == "backward") return fourier.is_inverse ? 1 / length : 1;
    if (name == "forward") return fourier.is_inverse ? 1 : 1 / length;
    fail(ErrorCode::bad_request, "norm is 'backward', 'ortho' or 'forward', not '{:.100}'", name);
}

Value run_fourier(const Call& call, Fourier fourier) {
    const Expr x = call.tensor("a");
    const std::size_t axis = call.axis("axis", x.rank());
    const Index extent = x.shape()[axis];
    const Index usual =
        fourier.is_inverse && fourier.is_real ? checked_multiply(extent - 1, 2) : extent;
    fourier.length = call["n"].is_none() ? usual : call["n"].to_index();
    if (fourier.length < 1) {
        fail(ErrorCode::bad_request, "a transform has at least 1 point, not {}", fourier.length);
    }
    fourier.scale = fourier_scale(call["norm"], fourier);
    return fourier_transform(x, fourier, axis);
}

Operation fourier_operation(std::string name, std::string summary, Fourier fourier) {
    return {.name = std::move(name),
            .signature = "a|x, n=None, axis=-1, norm=None",
            .summary = std::move(summary),
            .differentiable = true,
            .run = [fourier](const Call& call) { return run_fourier(call, fourier); }};
}

}  // namespace

Family fourier_family() {
    std::vector<Operation> operations{
        fourier_operation("fft",
                          "The discrete Fourier transform along an axis, cut or padded to n.", {}),
        fourier_operation("ifft", "The inverse of fft.", {.is_inverse = true}),
        fourier_operation("rfft", "The first n // 2 + 1 terms of the fft of real values.",
                          {.is_real = true}),
        fourier_operation("irfft", "The inverse of rfft, which gives n real values.",
                          {.is_inverse = true, .is_real = true}),
    };
    return {"Fourier transforms", std::move(operations)};
}

}  // namespace eindb
