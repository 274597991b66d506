#include "protocol/formats/io/sinks.h"

#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/exec/scratch.h"
#include "core/kernels/kernel.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/tensor/entries.h"

namespace eindb {
namespace {

Entries converted_entries(const Entries& entries, DType dtype) {
    if (entries.values.dtype() == dtype) return entries;
    const Kernel convert = convert_kernel(entries.values.dtype(), dtype);
    return {entries.coordinates, sparse::apply_kernel(convert, {entries.values}, dtype)};
}

/// Repeated entries are summed in the wanted dtype if that is the wider, so that they can fit.
DType dtype_of_sums(DType found, const DecodeOptions& options) {
    const DType wanted = wanted_dtype(options).value_or(found);
    for (const DType dtype : {found, wanted}) check_layout({dtype, {}, Layout::sparse});
    return promote(found, wanted) == wanted ? wanted : found;
}

/// Whether `found` is what the request asks for, which may leave a width or a unit open.
bool is_wanted(DType found, const DecodeOptions& options) {
    const DType wanted = wanted_dtype(options).value_or(found);
    if (options.dtype && is_time(wanted) && unit_of(wanted) == TimeUnit::generic)
        return is_time(found) && is_datetime(found) == is_datetime(wanted);
    return same_dtype(found, wanted);
}

}  // namespace

std::optional<DType> wanted_dtype(const DecodeOptions& options) {
    if (options.dtype || !options.target) return options.dtype;
    return options.target->dtype;
}

std::optional<Shape> implied_shape(const DecodeOptions& options) {
    if (options.shape || !options.target || !options.keep_zeros) return options.shape;
    return options.target->shape;
}

SparsePtr counted_entries(const TensorPtr& tensor) {
    const SparsePtr entries = sparse_view(tensor);
    return entries->known_count() ? entries : sparse_view(materialize(entries));
}

Stager& stager_for(const TensorType& found, const DecodeOptions& options, Stager& stager) {
    const bool is_final = is_wanted(found.dtype, options) &&
                          found.shape == options.shape.value_or(found.shape) &&
                          found.layout == options.layout.value_or(found.layout);
    return is_final ? stager : scratch();
}

Upload conform(Upload upload, const DecodeOptions& options) {
    Expr& x = upload.values;
    if (options.shape && *options.shape != x.shape()) {
        const auto count = try_element_count(x.shape());
        if (upload.entries || !count || count != try_element_count(*options.shape)) {
            fail(ErrorCode::shape_mismatch, "the body has shape {}, which does not fit shape={}",
                 to_string(x.shape()), to_string(*options.shape));
        }
        x = reshape(x, *options.shape);
    }
    if (upload.entries) return upload;
    if (!is_wanted(x.dtype(), options)) x = convert(x, *wanted_dtype(options));
    if (options.layout && *options.layout != x.layout()) x = with_layout(x, *options.layout);
    return upload;
}

DenseSink::DenseSink(DType dtype, Shape shape, Stager& stager)
    : dtype_(dtype), shape_(std::move(shape)), stager_(&stager) {}

void DenseSink::write(std::string_view bytes) {
    if (bytes.empty()) return;
    if (!writer_) writer_ = stager_->dense_writer(dtype_, shape_);
    writer_->write(std::as_bytes(std::span(bytes)));
}

void DenseSink::write(const Array& contiguous) {
    write({contiguous.data<char>(), contiguous.size_bytes()});
}

Expr DenseSink::finish() {
    return writer_ ? leaf(writer_->finish()) : leaf(Array::zeros(dtype_, shape_));
}

SparseSink::SparseSink(DType dtype, std::size_t rank, const DecodeOptions& options)
    : dtype_(dtype_of_sums(dtype, options)),
      options_(&options),
      sorter_(sparse::EntrySorter::create(
          dtype_, rank, options.keep_zeros ? sparse::Zeros::keep : sparse::Zeros::drop)) {}

void SparseSink::add(const Entries& entries) {
    if (entries.count() > 0) sorter_->add(converted_entries(entries, dtype_));
}

Upload SparseSink::finish(const Shape& shape, Stager& stager) {
    // A lazy conversion would drop the zeros, so a patch is converted here.
    const bool is_patch = options_->keep_zeros;
    const DType dtype = is_patch ? wanted_dtype(*options_).value_or(dtype_) : dtype_;
    Stager& place =
        is_patch ? scratch() : stager_for({dtype, shape, Layout::sparse}, *options_, stager);

    const auto writer = place.sparse_writer(dtype, shape);
    const auto sorted = sorter_->finish();
    while (const auto entries = sorted->next()) writer->write(converted_entries(*entries, dtype));
    const SparsePtr tensor = writer->finish();
    return {.values = leaf(tensor), .entries = is_patch ? tensor : nullptr};
}

}  // namespace eindb
