#include "core/exec/dense/fused_loop.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/settings.h"

namespace eindb::dense {
namespace {

constexpr std::size_t max_arity = 4;

// The processor fetches only a dozen lines at once. With short chunks, and a few lines requested
// before each kernel, memory works while the kernels do; with long ones, the two take turns.
constexpr Index chunk_bytes = 512;
/// Wide elements get longer chunks, to spread the cost of a call.
constexpr Index least_chunk_elements = 64;
constexpr Index chunks_ahead = 2;
/// The halves of a row of this many chunks take turns, since two streams come faster than one.
constexpr Index long_row_chunks = 128;

Index item_bytes(const Array& array) { return static_cast<Index>(item_size(array.dtype())); }

bool repeats_along_rows(const Array& array, std::size_t outer_axes) {
    for (std::size_t axis = outer_axes; axis < array.rank(); ++axis) {
        if (array.shape()[axis] > 1) return array.strides()[axis] == 0;
    }
    return false;
}

Index row_offset(const Array& array, const Coordinate& row) {
    return std::inner_product(row.begin(), row.end(), array.strides().begin(), Index{0});
}

void replicate(const std::byte* element, Index item, std::byte* to, Index count) {
    std::memcpy(to, element, item);
    const Index bytes = item * count;
    for (Index done = item; done < bytes; done *= 2) {
        std::memcpy(to + done, to, std::min(done, bytes - done));
    }
}

}  // namespace

/// The loop, bound to some arrays.
class FusedLoop::Pass {
public:
    Pass(const FusedLoop& loop, const std::vector<Array>& operands, Index length,
         std::size_t outer_axes)
        : length_(length), calls_(loop.instructions_.size()) {
        Index widest = 1;
        for (const Array& operand : operands) widest = std::max(widest, item_bytes(operand));
        for (const Instruction& instruction : loop.instructions_)
            widest = std::max<Index>(widest, item_size(instruction.dtype));
        chunk_ = std::min(length, std::max(chunk_bytes / widest, least_chunk_elements));
        const Index register_bytes = ceil_div(chunk_ * widest, cache_line_bytes) * cache_line_bytes;
        registers_ = allocate_buffer(register_bytes * loop.register_count_);
        const auto register_of = [&](std::size_t value) {
            return registers_.get() + loop.registers_[value] * register_bytes;
        };

        sources_.reserve(operands.size());
        for (const Array& operand : operands) {
            const bool repeats = repeats_along_rows(operand, outer_axes);
            sources_.push_back({.array = &operand,
                                .item = item_bytes(operand),
                                .copies = repeats ? register_of(sources_.size()) : nullptr,
                                .next_row = operand.data()});
        }
        feeds_.reserve(calls_.size() * max_arity);
        for (std::size_t i = 0; i < calls_.size(); ++i) {
            const Instruction& instruction = loop.instructions_[i];
            Call& call = calls_[i];
            call.kernel = instruction.kernel;
            call.result = register_of(operands.size() + i);
            for (std::size_t slot = 0; slot < instruction.arguments.size(); ++slot) {
                const std::size_t value = instruction.arguments[slot];
                call.arguments[slot] = register_of(value);
                if (value >= sources_.size() || sources_[value].copies != nullptr) continue;
                const bool is_first = !std::exchange(sources_[value].is_fed, true);
                feeds_.push_back({&sources_[value], &call.arguments[slot],
                                  is_first ? chunk_ * sources_[value].item : 0});
            }
            call.end_of_feeds = feeds_.data() + feeds_.size();
        }
    }

    /// Moves on to the row that was next, which at the start is the first.
    void start_row(const Coordinate& next) {
        for (Source& source : sources_) {
            if (source.copies != nullptr && source.row != source.next_row)
                replicate(source.next_row, source.item, source.copies, chunk_);
            source.row = source.next_row;
            source.next_row = source.array->data() + row_offset(*source.array, next);
        }
    }

    void compute_row(std::byte* out, Index item) {
        const Index chunks = ceil_div(length_, chunk_);
        const Index half = (chunks < long_row_chunks ? chunks : ceil_div(chunks, 2)) * chunk_;
        for (Index first = 0; first < half; first += chunk_) {
            for (Index start = first; start < length_; start += half)
                compute_chunk(start, out + start * item);
        }
    }

private:
    struct Source {
        const Array* array;
        Index item;
        /// If its rows repeat one element: the register that is filled with that.
        std::byte* copies;
        const std::byte* row = nullptr;
        const std::byte* next_row;
        bool is_fed = false;
    };
    /// An argument that moves along a row. The first of each source also prefetches for it.
    struct Feed {
        const Source* source;
        const void** argument;
        Index prefetched_bytes;
    };
    struct Call {
        Kernel kernel = nullptr;
        std::array<const void*, max_arity> arguments{};
        std::byte* result = nullptr;
        const Feed* end_of_feeds = nullptr;
    };

    void compute_chunk(Index start, std::byte* out) {
        const Index count = std::min(chunk_, length_ - start);
        Index ahead = start + std::min(chunks_ahead * chunk_, length_);
        const bool looks_past_row = ahead >= length_;
        if (looks_past_row) ahead -= length_;
        calls_.back().result = out;
        const Feed* feed = feeds_.data();
        for (const Call& call : calls_) {
            for (; feed != call.end_of_feeds; ++feed) {
                const Source& source = *feed->source;
                *feed->argument = source.row + start * source.item;
                const std::byte* later =
                    (looks_past_row ? source.next_row : source.row) + ahead * source.item;
                for (Index i = 0; i < feed->prefetched_bytes; i += cache_line_bytes)
                    __builtin_prefetch(later + i);
            }
            call.kernel(call.arguments.data(), call.result, count);
        }
    }

    Index length_;
    Index chunk_ = 0;
    Buffer registers_;
    std::vector<Source> sources_;
    std::vector<Feed> feeds_;
    std::vector<Call> calls_;
};

FusedLoop::FusedLoop(std::size_t operand_count, std::vector<Instruction> instructions)
    : instructions_(std::move(instructions)), registers_(operand_count) {
    std::iota(registers_.begin(), registers_.end(), 0);
    std::vector<std::size_t> last_use(operand_count + instructions_.size());
    for (std::size_t i = 0; i < instructions_.size(); ++i) {
        ensure(instructions_[i].arguments.size() <= max_arity, "a kernel has few operands");
        for (const std::size_t value : instructions_[i].arguments) last_use[value] = i;
    }
    std::vector<std::size_t> busy_until;
    for (std::size_t i = 0; i < instructions_.size(); ++i) {
        const auto free = std::ranges::find_if(busy_until, [i](auto use) { return use < i; });
        const auto chosen = static_cast<std::size_t>(free - busy_until.begin());
        busy_until.resize(std::max(busy_until.size(), chosen + 1));
        busy_until[chosen] = last_use[operand_count + i];
        registers_.push_back(operand_count + chosen);
    }
    register_count_ = operand_count + busy_until.size();
}

void FusedLoop::run(const std::vector<Array>& operands, const Array& out,
                    std::size_t outer_axes) const {
    const Shape rows(out.shape().begin(), out.shape().begin() + static_cast<Index>(outer_axes));
    Pass pass(*this, operands, out.size() / element_count(rows), outer_axes);
    Coordinate row(rows.size());
    for (bool has_more = true; has_more;) {
        std::byte* target = out.mutable_data() + row_offset(out, row);
        has_more = advance(row, rows);
        pass.start_row(row);
        pass.compute_row(target, item_bytes(out));
    }
}

}  // namespace eindb::dense
