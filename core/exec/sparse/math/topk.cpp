#include <fmt/format.h>

#include <span>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/exec/dense/scratch.h"
#include "core/exec/dense/shortlist.h"
#include "core/exec/sparse/operations.h"

namespace eindb::sparse {
namespace {

using dense::Shortlist;

/// Finds the best of one sparse row after another. Ties go to the lower position, so only the
/// first `count` unfilled cells of a row can be among them.
class SparseShortlists {
public:
    SparseShortlists(Index length, Index count, bool largest, DenseWriter& out)
        : length_(length), largest_(largest), list_(count, largest), best_(count), out_(out) {}

    /// Entries come in order.
    template <class T>
    void add(Index row, Index position, T value) {
        finish_rows_before<T>(row);
        add_zeros_before<T>(position);
        list_.consider(std::span<const T>(&value, 1), position);
        next_ = position + 1;
    }

    template <class T>
    void finish_rows_before(Index row) {
        for (; row_ < row; ++row_) {
            check_job();
            add_zeros_before<T>(length_);
            list_.write(best_.data(), nullptr);
            out_.write(std::as_bytes(std::span(best_)));
            list_ = Shortlist(std::ssize(best_), largest_);
            next_ = zeros_ = 0;
        }
    }

private:
    template <class T>
    void add_zeros_before(Index position) {
        const T zero{};
        for (; next_ < position && zeros_ < std::ssize(best_); ++zeros_) {
            list_.consider(std::span(&zero, 1), next_++);
        }
    }

    Index length_;
    bool largest_;
    Shortlist list_;
    std::vector<Index> best_;
    DenseWriter& out_;
    Index row_ = 0;
    Index next_ = 0;
    Index zeros_ = 0;
};

}  // namespace

DensePtr top_of_rows(const SparseTensor& rows, Index count, bool largest) {
    const Shape shape{rows.shape()[0], count};
    check_dense_extent(shape);
    const Index bytes = byte_count(DType::int64, {count, 7});
    const Reservation memory =
        bytes > settings().block_bytes
            ? Reservation::require(bytes, fmt::format("the top {} of a row", count))
            : Reservation();
    const auto writer = dense::scratch_writer(DType::int64, shape);
    SparseShortlists lists(rows.shape()[1], count, largest, *writer);
    visit_keyed_dtype(rows.dtype(), [&]<class T>() {
        const auto cursor = rows.scan(whole(rows.shape()));
        while (const std::optional<Entries> entries = cursor->next()) {
            check_job();
            for (Index i = 0; i < entries->count(); ++i) {
                lists.add(entries->axis(0)[i], entries->axis(1)[i], entries->values.data<T>()[i]);
            }
        }
        lists.finish_rows_before<T>(shape[0]);
    });
    return writer->finish();
}

}  // namespace eindb::sparse
