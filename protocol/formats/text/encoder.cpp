#include "protocol/formats/text/encoder.h"

#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/strings.h"
#include "core/base/time.h"
#include "core/ops/times/counts.h"
#include "core/ops/view.h"

namespace eindb {

TextEncoder::TextEncoder(const TensorPtr& tensor, std::size_t max_item_length, Print print)
    : max_item_length_(max_item_length), print_(std::move(print)) {
    if (tensor->is_sparse()) {
        entries_ = sparse_view(tensor)->scan(whole(tensor->shape()));
    } else {
        elements_.emplace(dense_view(tensor));
    }
}

std::optional<Items> TextEncoder::take_items(Index limit) {
    if (!batch_ || batch_used_ == batch_->count()) {
        batch_.reset();
        batch_used_ = 0;
        if (entries_) {
            batch_ = entries_->next();
        } else if (elements_) {
            if (auto values = elements_->next()) batch_ = Entries{{}, std::move(*values)};
        }
        if (!batch_) {
            entries_.reset();
            elements_.reset();
            return std::nullopt;
        }
    }
    const Index count = std::min(limit, batch_->count() - batch_used_);
    const Index start = std::exchange(batch_used_, batch_used_ + count);
    return Items{std::exchange(taken_, taken_ + count),
                 entries_ ? batch_->slice(start, count)
                          : Entries{{}, batch_->values.slice({{start, count}})}};
}

Chunks TextEncoder::next() {
    if (refused_) return {};
    constexpr std::size_t piece_bytes = 256U << 10U;
    const auto per_piece = static_cast<Index>(piece_bytes / max_item_length_);
    std::vector<Items> pieces;
    for (Index room = per_piece * std::min<Index>(8 * thread_count(), 32); room > 0;) {
        auto items = take_items(std::min(per_piece, room));
        if (!items) break;
        room -= items->count();
        pieces.push_back(std::move(*items));
    }

    Chunks chunks(pieces.size());
    std::vector<Index> printed(pieces.size());
    parallel_for(std::ssize(pieces), [&](Index i) {
        const Buffer buffer = allocate_buffer(pieces[i].count() * max_item_length_);
        char* start = reinterpret_cast<char*>(buffer.get());
        char* out = start;
        printed[i] = print_(out, pieces[i]);
        chunks[i] = {{start, out}, buffer};
    });

    for (std::size_t i = 0; i < pieces.size() && !refused_; ++i) {
        if (printed[i] == pieces[i].count()) continue;
        const Entries& entries = pieces[i].entries;
        const bool is_sparse = entries.coordinates.rank() > 0;
        refused_ = {pieces[i].first + printed[i],
                    is_sparse ? entries.slice(printed[i], 1)
                              : Entries{{}, entries.values.slice({{printed[i], 1}})}};
        chunks.resize(printed[i] > 0 ? i + 1 : i);
    }
    return chunks;
}

char* PlainNumber::put_non_finite(char* out, const std::byte* component) const {
    const double value = Scalar::load(dtype_, component).real();
    return put(out, std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

char* put_time(char* out, const std::byte* element, DType dtype) {
    const std::int64_t count = count_at(element);
    if (is_timedelta(dtype) && count != not_a_time) return put_index(out, count);
    return put(out, format_time(count, dtype));
}

void for_each_string(const DensePtr& strings, const std::function<bool(std::string_view)>& visit) {
    const DType dtype = strings->dtype();
    RowMajorReader reader(strings);
    while (const std::optional<Array> batch = reader.next()) {
        for (std::size_t at = 0, end = batch->size_bytes(); at < end; at += item_size(dtype)) {
            if (!visit(string_at(batch->data() + at, dtype))) return;
        }
    }
}

void check_holds_numbers(std::string_view format, DType dtype) {
    if (is_numeric(dtype)) return;
    fail(ErrorCode::type_error, "{} holds only numbers, not {}; use json, npy or csv", format,
         to_string(dtype));
}

Expr as_matrix(const Expr& x, std::string_view format) {
    if (x.rank() > 2) {
        fail(ErrorCode::shape_mismatch,
             "{} holds at most two axes, but the shape is {}; slice or reshape it, or ask for npy",
             format, to_string(x.shape()));
    }
    return x.rank() == 2 ? x : reshape(x, {element_count(x.shape()), 1});
}

}  // namespace eindb
