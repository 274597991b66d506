#include "core/exec/sparse/sorter.h"

#include <algorithm>
#include <deque>
#include <limits>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/sparse/sort/repeats.h"
#include "core/exec/sparse/sort/runs.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {
namespace {

/// The size that a sorter's chunks grow to, and the most that it merges at once.
std::size_t full_run_bytes() { return static_cast<std::size_t>(settings().block_bytes) * 32; }

/// What a sorter uses without a claim, a few times over. Every running request may have one.
std::size_t least_run_bytes() {
    return std::clamp(Reservation::capacity() / 128, full_run_bytes() / 32, full_run_bytes());
}

enum class Repeats : std::uint8_t { none, summed };

/// Adds each of the ordered records to the first with its key, in place.
void sum_repeats(const RecordFormat& format, std::vector<Records>& chunks) {
    const AddElement add = element_adder(format.dtype());
    const std::size_t stride = format.stride();
    const std::size_t key_bytes = format.key_bytes();
    const std::size_t last_word = format.key_words() - 1;
    std::byte* kept = nullptr;
    for (Records& chunk : chunks) {
        std::byte* out = chunk.bytes.get();
        const std::byte* end = format.at(chunk, chunk.count);
        for (const std::byte* record = out; record != end; record += stride) {
            if (kept != nullptr &&
                RecordFormat::word(kept, last_word) == RecordFormat::word(record, last_word) &&
                std::memcmp(kept, record, key_bytes) == 0) {
                add(kept + key_bytes, record + key_bytes);
                --chunk.count;
                continue;
            }
            if (out != record) std::memcpy(out, record, stride);
            kept = out;
            out += stride;
        }
    }
    std::erase_if(chunks, [](const Records& chunk) { return chunk.count == 0; });
}

/// Yields records that were sorted in memory, or else merges spilled runs a stretch at a time.
class SortedCursor final : public TaskCursor {
public:
    SortedCursor(RecordFormat format, Repeats repeats, Zeros zeros, std::vector<Records> chunks,
                 SpilledRuns runs, std::vector<Reservation> memory)
        : format_(std::move(format)),
          repeats_(repeats),
          zeros_(zeros),
          runs_(std::move(runs)),
          memory_(std::move(memory)) {
        sort(std::move(chunks));
        if (runs_.empty()) return;
        // The runs' heads, a stretch of them, and room to sort that.
        if (auto room = Reservation::attempt(3 * full_run_bytes())) {
            memory_.push_back(*std::move(room));
            stretch_bytes_ = full_run_bytes();
        }
    }

private:
    void sort(std::vector<Records> chunks) {
        chunks = radix_sort(format_, std::move(chunks));
        if (repeats_ == Repeats::summed) sum_repeats(format_, chunks);
        ready_.assign(chunks.begin(), chunks.end());
    }

    /// The last record of each stretch opens the next, where it may have more repeats.
    void merge_stretch() {
        const auto count = static_cast<Index>(stretch_bytes_ / format_.stride());
        std::vector<Records> stretch = runs_.next_stretch(format_, std::max<Index>(count, 1));
        stretch.insert(stretch.begin(), std::exchange(carried_, {}));
        sort(std::move(stretch));
        if (runs_.empty()) return;
        Records& last = ready_.back();
        carried_ = format_.slice(last, --last.count, 1);
    }

    Task next_task() override {
        while (ready_.empty() && !runs_.empty()) merge_stretch();
        if (ready_.empty()) return {};
        Records& front = ready_.front();
        const Records batch = format_.slice(front, 0, std::min(front.count, batch_entries()));
        front = format_.slice(front, batch.count, front.count - batch.count);
        if (front.count == 0) ready_.pop_front();
        return [this, batch] {
            const Entries entries = format_.unpack(batch);
            return zeros_ == Zeros::drop ? without_zeros(entries) : entries;
        };
    }

    RecordFormat format_;
    Repeats repeats_;
    Zeros zeros_;
    SpilledRuns runs_;
    std::vector<Reservation> memory_;
    std::size_t stretch_bytes_ = least_run_bytes();
    std::deque<Records> ready_;
    Records carried_;
};

/// The union of the bits in each axis's numbers.
Coordinate bits_in_use(const Entries& entries, std::size_t rank) {
    Coordinate used(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        Index bits = 0;
        for (const Index number : std::span(entries.axis(axis), entries.count())) bits |= number;
        ensure(bits >= 0, "coordinates are not negative");
        used[axis] = bits;
    }
    return used;
}

Cursor in_batches(Cursor source) { return rebatched(std::move(source), 1, batch_entries()); }

class RecordSorter final : public EntrySorter {
public:
    /// Keys start wide enough for `shape`, and `add` widens them for what lies beyond it.
    RecordSorter(DType dtype, const Shape& shape, Repeats repeats, Zeros zeros)
        : format_(RecordFormat::for_shape(dtype, shape)), repeats_(repeats), zeros_(zeros) {
        for (const Index extent : shape) largest_.push_back(std::max<Index>(extent - 1, 0));
    }

    void add(const Entries& entries) override {
        widen_for(bits_in_use(entries, largest_.size()));
        add_from(*in_batches(one_batch(entries)));
    }

    /// Takes `in_batches` entries, which fit the keys as they are, until `enough` have come.
    /// Returns whether there may be more.
    bool add_from(EntryCursor& source, Index enough = std::numeric_limits<Index>::max()) {
        while (enough > 0) {
            const std::vector<Entries> round = next_batches(source, batches_at_once());
            if (round.empty()) return false;
            pack(round);
            for (const Entries& batch : round) enough -= batch.count();
        }
        return true;
    }

    Cursor finish() override {
        if (!runs_.empty()) spill();
        return std::make_unique<SortedCursor>(format_, repeats_, zeros_, std::move(chunks_),
                                              std::move(runs_), std::move(memory_));
    }

private:
    void widen_for(const Coordinate& used) {
        for (std::size_t axis = 0; axis < used.size(); ++axis) largest_[axis] |= used[axis];
        const RecordFormat wider(format_.dtype(), largest_);
        if (wider == format_) return;
        if (wider.stride() != format_.stride() && bytes_ > least_run_bytes()) spill();
        parallel_for(std::ssize(chunks_),
                     [&](Index i) { chunks_[i] = wider.pack(format_.unpack(chunks_[i])); });
        format_ = wider;
        room_ = 0;
    }

    void pack(const std::vector<Entries>& batches) {
        std::vector<Index> starts{0};
        for (const Entries& batch : batches) starts.push_back(starts.back() + batch.count());
        if (room_ < starts.back()) open_chunk(starts.back());
        Records& chunk = chunks_.back();
        parallel_for(std::ssize(batches), [&](Index i) {
            format_.pack(batches[i], format_.at(chunk, chunk.count + starts[i]));
        });
        chunk.count += starts.back();
        room_ -= starts.back();
    }

    void open_chunk(Index least_count) {
        std::size_t bytes =
            std::max(format_.bytes_for(least_count), std::min(bytes_, full_run_bytes()));
        if (bytes_ + bytes > least_run_bytes() && !reserve(bytes)) {
            spill();
            bytes = format_.bytes_for(least_count);
        }
        chunks_.push_back({allocate_buffer(bytes), 0});
        room_ = static_cast<Index>(bytes / format_.stride());
        bytes_ += bytes;
    }

    /// Sorting takes as much again, and half the working memory is left for other steps.
    bool reserve(std::size_t bytes) {
        if (2 * (bytes_ + bytes) > Reservation::capacity() / 2) return false;
        std::optional<Reservation> reservation = Reservation::attempt(2 * bytes);
        if (!reservation) return false;
        memory_.push_back(*std::move(reservation));
        return true;
    }

    /// Repeats are summed only in the merge, so that the sums do not depend on the budget.
    void spill() {
        runs_.add(format_, radix_sort(format_, std::exchange(chunks_, {})));
        memory_.clear();
        bytes_ = 0;
        room_ = 0;
    }

    RecordFormat format_;
    Coordinate largest_;
    Repeats repeats_;
    Zeros zeros_;
    std::vector<Records> chunks_;
    std::size_t bytes_ = 0;
    /// How many more records the last chunk can take.
    Index room_ = 0;
    std::vector<Reservation> memory_;
    SpilledRuns runs_;
};

/// Sorts each of the groups that agree on the leading `axes`.
Cursor sorted_in_groups(Cursor source, DType dtype, const Shape& shape, std::size_t axes) {
    return chained_tasks([dtype, shape, format = RecordFormat::for_shape(dtype, shape),
                          reader = std::make_shared<GroupReader>(std::move(source),
                                                                 axes)]() -> TaskSource {
        const std::optional<GroupReader::Groups> groups = reader->next();
        if (!groups) return {};
        if (!groups->oversized) {
            Task task = [&format, entries = groups->entries] {
                return format.unpack(radix_sort(format, {format.pack(entries)})[0]);
            };
            return [task = std::move(task)]() mutable { return std::exchange(task, nullptr); };
        }
        Cursor group = chained([&, first = std::optional(groups->entries)]() mutable -> Cursor {
            const auto batch = first ? std::exchange(first, std::nullopt) : reader->rest_of_group();
            return batch ? one_batch(*batch) : nullptr;
        });
        return tasks_of(sorted(std::move(group), dtype, shape));
    });
}

}  // namespace

std::unique_ptr<EntrySorter> EntrySorter::create(DType dtype, std::size_t rank, Zeros zeros) {
    return std::make_unique<RecordSorter>(dtype, Shape(rank, 1), Repeats::summed, zeros);
}

Cursor sorted(Cursor source, DType dtype, const Shape& shape, std::size_t ordered_axes) {
    if (ordered_axes == shape.size()) return source;
    if (ordered_axes > 0) return sorted_in_groups(std::move(source), dtype, shape, ordered_axes);
    RecordSorter sorter(dtype, shape, Repeats::none, Zeros::keep);
    sorter.add_from(*in_batches(std::move(source)));
    return sorter.finish();
}

Cursor sorted_and_summed(Cursor source, DType dtype, const Shape& shape) {
    RecordSorter sorter(dtype, shape, Repeats::summed, Zeros::drop);
    source = in_batches(std::move(source));
    // Once there are as many terms as cells, a table of the cells is smaller than the terms.
    const std::optional<Index> table_bytes = try_byte_count(dtype, shape);
    if (table_bytes > 0 && std::cmp_less_equal(*table_bytes, Reservation::capacity() / 2)) {
        // The sorter itself may hold the memory until it next spills, so ask after each round.
        for (Index enough = element_count(shape); sorter.add_from(*source, enough); enough = 1) {
            std::optional<Reservation> room = Reservation::attempt(*table_bytes);
            if (!room) continue;
            std::vector<Cursor> sources;
            sources.push_back(sorter.finish());
            sources.push_back(std::move(source));
            return summed_in_table(sources,
                                   Array::over(dtype, shape, allocate_buffer(*std::move(room))));
        }
        return sorter.finish();
    }
    sorter.add_from(*source);
    return sorter.finish();
}

}  // namespace eindb::sparse
