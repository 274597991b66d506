#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/ops/elementwise.h"
#include "core/ops/lanes/fold.h"
#include "core/ops/lanes/lane_node.h"
#include "core/ops/lanes/order.h"
#include "core/ops/lanes/order_key.h"
#include "core/tensor/staging.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// The best of the elements that it has been shown, in the order of their positions.
class Shortlist {
public:
    /// A lower rank is better; then, a lower position.
    using Candidate = std::pair<std::uint64_t, Index>;

    static Index capacity(Index count) { return 2 * count + 8; }

    Shortlist(Index count, bool largest) : count_(count), largest_(largest) {}

    template <class T>
    void consider(std::span<const T> values, Index first_position) {
        constexpr std::size_t run = 64;
        for (std::size_t first = 0; first < values.size(); first += run) {
            const std::size_t length = std::min(run, values.size() - first);
            // Soon nearly every run is dismissed by this one loop, which compiles to SIMD.
            if (length == run && bar_ != worst && !any_beats<T, run>(&values[first])) continue;
            for (std::size_t i = first; i < first + length; ++i) {
                const std::uint64_t rank = rank_of(values[i]);
                if (rank < bar_ || !is_full_) add({rank, first_position + static_cast<Index>(i)});
            }
        }
    }

    void merge(const Shortlist& other) {
        for (const Candidate& candidate : other.candidates_) add(candidate);
    }

    void write_positions(Index* out) {
        shorten();
        std::sort(candidates_.begin(), candidates_.end());
        for (const Candidate& candidate : candidates_) *out++ = candidate.second;
    }

private:
    /// The rank of NaN.
    static constexpr std::uint64_t worst = std::numeric_limits<std::uint64_t>::max();

    template <class T>
    std::uint64_t rank_of(T value) const {
        if constexpr (std::is_floating_point_v<T>) {
            if (std::isnan(value)) return worst;
        }
        const OrderKey<T> key = order_key(value);
        return largest_ ? static_cast<OrderKey<T>>(~key) : key;
    }

    template <class T, std::size_t length>
    bool any_beats(const T* values) const {
        const T bar = keyed_value<T>(static_cast<OrderKey<T>>(largest_ ? ~bar_ : bar_));
        OrderKey<T> beaten = 0;
        if (largest_) {
            for (std::size_t i = 0; i < length; ++i) beaten += values[i] > bar ? 1 : 0;
        } else {
            for (std::size_t i = 0; i < length; ++i) beaten += values[i] < bar ? 1 : 0;
        }
        return beaten > 0;
    }

    void add(const Candidate& candidate) {
        if (candidates_.empty()) candidates_.reserve(capacity(count_));
        candidates_.push_back(candidate);
        if (static_cast<Index>(candidates_.size()) == capacity(count_)) shorten();
    }

    void shorten() {
        std::nth_element(candidates_.begin(), candidates_.begin() + count_ - 1, candidates_.end());
        candidates_.resize(count_);
        bar_ = candidates_.back().first;
        is_full_ = true;
    }

    Index count_;
    bool largest_;
    std::vector<Candidate> candidates_;
    /// Once the list has been full, the rank that a newcomer must beat.
    std::uint64_t bar_ = worst;
    bool is_full_ = false;
};

class TopIndices final : public LaneNode {
public:
    TopIndices(const Expr& lanes, Index count, bool largest)
        : LaneNode({DType::int64, {lanes.shape()[0], count}}, {lanes}), largest_(largest) {}

    std::string describe() const override { return fmt::format("top {} of each lane", count()); }

private:
    Index count() const { return type().shape[1]; }
    Index length() const { return inputs()[0].shape()[1]; }

    /// How many threads share one lane. The result does not depend on it.
    Index segments() const {
        const Index least = std::max(box_elements(inputs()[0].dtype()), count());
        return std::clamp<Index>(length() / 4 / least, 1, thread_count());
    }

    Index working_bytes() const override {
        return checked_multiply(checked_add(count(), 8), segments() * 32);
    }

    void compute(const std::vector<DensePtr>& operands, const Range& lanes,
                 const Array& out) const override {
        const DenseTensor& x = *operands[0];
        const Grid columns({length()}, {box_shape(x)[1]});
        const Index parts = segments();
        std::vector<Shortlist> lists(parts * lanes.count, Shortlist(count(), largest_));
        parallel_for(parts, [&](Index part) {
            const Index end = columns.size() * (part + 1) / parts;
            for (Index box = columns.size() * part / parts; box < end; ++box) {
                check_job();
                const Range range = columns.region(box)[0];
                consider(x.read({lanes, range}).contiguous(), range, &lists[part * lanes.count]);
            }
        });
        for (Index lane = 0; lane < lanes.count; ++lane) {
            for (Index part = 1; part < parts; ++part) {
                lists[lane].merge(lists[part * lanes.count + lane]);
            }
            lists[lane].write_positions(out.mutable_data<Index>() + lane * count());
        }
    }

    static void consider(const Array& values, const Range& columns, Shortlist* lists) {
        visit_keyed_dtype(values.dtype(), [&]<class T>() {
            for (Index lane = 0; lane < values.shape()[0]; ++lane) {
                const std::span<const T> row(values.data<T>() + lane * columns.count,
                                             columns.count);
                lists[lane].consider(row, columns.start);
            }
        });
    }

    bool largest_;
};

/// Finds the best of one sparse lane after another. Ties go to the lower position, so only the
/// first `count` unfilled cells of a lane can be among them.
class SparseShortlists {
public:
    SparseShortlists(Index length, Index count, bool largest, DenseWriter& out)
        : length_(length), largest_(largest), list_(count, largest), best_(count), out_(out) {}

    /// Entries come in order.
    template <class T>
    void add(Index lane, Index position, T value) {
        finish_lanes_before<T>(lane);
        add_zeros_before<T>(position);
        list_.consider(std::span<const T>(&value, 1), position);
        next_ = position + 1;
    }

    template <class T>
    void finish_lanes_before(Index lane) {
        for (; lane_ < lane; ++lane_) {
            check_job();
            add_zeros_before<T>(length_);
            list_.write_positions(best_.data());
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
    Index lane_ = 0;
    Index next_ = 0;
    Index zeros_ = 0;
};

class SparseTopIndices final : public Node {
public:
    SparseTopIndices(const Expr& lanes, Index count, bool largest)
        : Node({DType::int64, {lanes.shape()[0], count}}, {lanes}), largest_(largest) {}

    std::string describe() const override {
        return fmt::format("top {} of each sparse lane", type().shape[1]);
    }

    TensorPtr lower(const Lowering& plan) const override {
        check_dense_extent(type().shape);
        const Index count = type().shape[1];
        const Index bytes = byte_count(DType::int64, {count, 5});
        const Reservation memory = bytes > settings().block_bytes
                                       ? Reservation::require(bytes, describe())
                                       : Reservation();
        const SparsePtr lanes = plan.sparse(0);
        const auto writer = scratch().dense_writer(DType::int64, type().shape);
        SparseShortlists lists(lanes->shape()[1], count, largest_, *writer);
        visit_keyed_dtype(lanes->dtype(), [&]<class T>() {
            const auto cursor = lanes->scan(whole(lanes->shape()));
            while (const std::optional<Entries> entries = cursor->next()) {
                check_job();
                for (Index i = 0; i < entries->count(); ++i) {
                    lists.add(entries->axis(0)[i], entries->axis(1)[i],
                              entries->values.data<T>()[i]);
                }
            }
            lists.finish_lanes_before<T>(type().shape[0]);
        });
        return writer->finish();
    }

private:
    bool largest_;
};

}  // namespace

Expr top_indices(const Expr& x, Index count, std::size_t axis, bool largest) {
    if (is_complex(x.dtype())) {
        fail(ErrorCode::type_error, "{} values have no largest; try abs(x)", to_string(x.dtype()));
    }
    if (count < 0 || count > x.shape()[axis]) {
        fail(ErrorCode::bad_request, "k is {}, but axis {} of {} has {} elements", count, axis,
             to_string(x.shape()), x.shape()[axis]);
    }
    const Expr lanes = cast(to_lanes(x, axis), keyed_dtype(x.dtype()));
    const Expr best = lanes.is_sparse() ? make_node<SparseTopIndices>(lanes, count, largest)
                                        : make_node<TopIndices>(lanes, count, largest);
    return from_lanes(best, x.shape(), axis);
}

}  // namespace eindb
