#include "core/inspect/shrink.h"

#include <algorithm>
#include <cmath>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/tensor/entries.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// Adds each element of `region`, as its share of its box's mean, to that box's pixel.
void add_shares(const DenseTensor& image, const Region& region, Index rows, Index columns,
                const Array& pixels) {
    const Array values = sparse::cast_values(
        image.read(region).reshaped({element_count(shape_of(region))}), DType::float64);
    const Shape& shape = image.shape();
    const Index channels = region[2].count;
    const Index end = region[1].start + region[1].count;
    const double* value = values.data<double>();
    for (Index y = region[0].start; y <= region[0].last(); ++y) {
        const Index box_rows = std::min(rows, shape[0] - y / rows * rows);
        for (Index x = region[1].start, column = x / columns; x < end; ++column) {
            const Index box_columns = std::min(columns, shape[1] - column * columns);
            const Index count = std::min(column * columns + box_columns, end) - x;
            const double share =
                1 / (static_cast<double>(box_rows) * static_cast<double>(box_columns));
            double* pixel = pixels.mutable_data<double>() +
                            (y / rows * pixels.shape()[1] + column) * shape[2] + region[2].start;
            for (Index channel = 0; channel < channels; ++channel) {
                double sum = 0;
                for (Index i = 0; i < count; ++i) sum += value[i * channels + channel] * share;
                pixel[channel] += sum;
            }
            value += count * channels;
            x += count;
        }
    }
}

/// Each task owns whole pixels, so none needs a lock.
void shrink_dense(const DenseTensor& image, Index rows, Index columns, const Array& pixels) {
    const Shape box = boxes(image).cell();
    const Grid tasks(image.shape(), {ceil_div(box[0], rows) * rows,
                                     ceil_div(box[1], columns) * columns, image.shape()[2]});
    parallel_for(tasks.size(), [&](Index task) {
        const Region owned = tasks.region(task);
        const Grid parts(shape_of(owned), box);
        for (Index part = 0; part < parts.size(); ++part) {
            check_job();
            add_shares(image, subregion(owned, parts.region(part)), rows, columns, pixels);
        }
    });
}

void shrink_sparse(const SparseTensor& image, Index rows, Index columns, const Array& pixels) {
    const auto cursor = image.scan(whole(image.shape()));
    while (const std::optional<Entries> entries = cursor->next()) {
        check_job();
        const Array values = sparse::cast_values(entries->values, DType::float64);
        for (Index i = 0; i < entries->count(); ++i) {
            const Index place =
                entries->axis(0)[i] / rows * pixels.shape()[1] + entries->axis(1)[i] / columns;
            double& pixel =
                pixels.mutable_data<double>()[place * pixels.shape()[2] + entries->axis(2)[i]];
            const double value = values.data<double>()[i];
            if (std::isnan(value) || std::abs(value) > std::abs(pixel)) pixel = value;
        }
    }
}

}  // namespace

Array shrink(const TensorPtr& image, Index rows, Index columns) {
    const Shape shape{ceil_div(image->shape()[0], rows), ceil_div(image->shape()[1], columns),
                      image->shape()[2]};
    Array pixels =
        Array::over(DType::float64, shape,
                    allocate_buffer(Reservation::require(byte_count(DType::float64, shape),
                                                         "a picture of that width and height")));
    std::fill_n(pixels.mutable_data<double>(), pixels.size(), 0.0);
    if (image->is_sparse()) {
        shrink_sparse(*sparse_view(image), rows, columns, pixels);
    } else {
        shrink_dense(*dense_view(image), rows, columns, pixels);
    }
    return pixels;
}

}  // namespace eindb
