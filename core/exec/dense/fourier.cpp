#include <mutex>

#include "core/exec/dense/batched.h"

namespace eindb::dense {

ItemWork fourier_rows(const Fourier& fourier) {
    // The plan may be large, so it is made only once its memory has been claimed.
    struct SharedPlan {
        std::once_flag made;
        std::unique_ptr<FourierPlan> plan;
    };
    const auto compute = [fourier, shared = std::make_shared<SharedPlan>()](
                             const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        std::call_once(shared->made, [&] {
            shared->plan = FourierPlan::create(fourier, real_dtype(out.dtype()));
        });
        const DenseTensor& x = *operands[0];
        const Array rows = fourier.is_short() ? x.read(item_region(x.shape(), items)).contiguous()
                                              : read_items(x, items);
        shared->plan->run(rows.data(), out.mutable_data(), items.count);
    };
    const Index row_bytes = byte_count(DType::complex128, {fourier.spectrum_length()});
    return {checked_add(fourier.working_bytes(), row_bytes), compute};
}

}  // namespace eindb::dense
