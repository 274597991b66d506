#include "core/exec/sparse/product/stripes.h"

#include <bit>
#include <numeric>

#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/memory/cache.h"

namespace eindb::sparse {
namespace {

constexpr Index max_stripe_extent = Index{1} << StripeEntries::row_shift;
constexpr Index max_stripes = 256;

/// Whether nearby entries have columns far apart, as those of a graph do and those of a mesh do
/// not.
bool is_scattered(const RowBlock& sample) {
    const auto [least, most] = std::ranges::minmax(
        std::span(sample.columns).first(std::min<Index>(sample.values.size(), 1024)));
    const auto item = static_cast<Index>(item_size(sample.values.dtype()));
    return (most - least) * item > 4 * settings().block_bytes;
}

}  // namespace

struct Stripes::Block {
    Index first_row = 0;
    Index last_row = 0;
    /// Where each stripe's entries start, and lastly their count.
    Positions starts;
    Positions places;
    Array values;
};

std::optional<Stripes> Stripes::of(const RowBlocks& blocks, Index width) {
    const RowBlock& sample = *blocks[blocks.size() / 2];
    if (!is_scattered(sample)) return std::nullopt;
    const auto item = static_cast<Index>(item_size(sample.values.dtype()));
    const Index box = std::max<Index>(settings().block_bytes / item, 1);
    Stripes stripes;
    stripes.column_bits_ = std::bit_width<std::uint64_t>(std::min(box, max_stripe_extent)) - 1;
    stripes.count_ = ceil_div(width, Index{1} << stripes.column_bits_);
    const Index cache_lines = width * item / cache_line_bytes;
    stripes.worthwhile_entries_ = 8 * cache_lines;

    Index entries = 0;
    for (const RowBlockPtr& block : blocks) {
        if (block->rows.back() - block->rows.front() >= max_stripe_extent) return std::nullopt;
        entries += block->values.size();
    }
    // A box of the result must use the vector's lines again, and a long row is best summed at once.
    const Index rows = blocks.back()->rows.back() - blocks.front()->rows.front() + 1;
    const Index per_row = entries / rows;
    const std::size_t entry_bytes = sizeof(std::uint32_t) + item;
    if (stripes.count_ > max_stripes || per_row * std::min(box, rows) < 2 * cache_lines ||
        per_row > 8 * stripes.count_ || entries * entry_bytes > Reservation::capacity() / 4) {
        return std::nullopt;
    }

    // An append can add stripes and leave the blocks as they are.
    const auto key_of = [&](const RowBlock& block) {
        return cache::Key{block.space, static_cast<std::uint64_t>(stripes.count_)};
    };
    std::vector<std::size_t> missing;
    std::size_t missing_bytes = 0;
    for (const RowBlockPtr& block : blocks) {
        const cache::Item found = cache::find(key_of(*block));
        if (!found) {
            missing.push_back(stripes.blocks_.size());
            missing_bytes += block->values.size() * entry_bytes;
        }
        stripes.blocks_.push_back(std::static_pointer_cast<const Block>(found));
    }
    const std::optional<Reservation> while_building = Reservation::attempt(missing_bytes);
    if (!while_building) return std::nullopt;
    parallel_for(std::ssize(missing), [&](Index i) {
        const RowBlock& block = *blocks[missing[i]];
        stripes.blocks_[missing[i]] = stripes.regrouped(block);
        cache::insert(key_of(block), stripes.blocks_[missing[i]],
                      block.values.size() * entry_bytes);
    });
    return stripes;
}

std::shared_ptr<const Stripes::Block> Stripes::regrouped(const RowBlock& block) const {
    const auto count = static_cast<std::size_t>(block.values.size());
    Positions starts(count_ + 1);
    for (std::size_t i = 0; i < count; ++i) ++starts[(block.columns[i] >> column_bits_) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    Positions next = starts;
    Positions places(count);
    Positions sources(count);
    const std::uint32_t column_mask = (1U << column_bits_) - 1;
    for (std::size_t row = 0; row < block.rows.size(); ++row) {
        const auto offset = static_cast<std::uint32_t>(block.rows[row] - block.rows.front());
        for (std::uint32_t i = block.starts[row]; i < block.starts[row + 1]; ++i) {
            const std::uint32_t to = next[block.columns[i] >> column_bits_]++;
            places[to] = offset << StripeEntries::row_shift | (block.columns[i] & column_mask);
            sources[to] = i;
        }
    }
    return std::make_shared<const Block>(Block{block.rows.front(), block.rows.back(),
                                               std::move(starts), std::move(places),
                                               take(block.values, sources)});
}

void Stripes::gather(Index begin, Index end, const void* vector, Index first_row,
                     const Array& out) const {
    const auto first = std::ranges::partition_point(
        blocks_, [&](const auto& block) { return block->last_row < begin; });
    const auto last = std::partition_point(
        first, blocks_.end(), [&](const auto& block) { return block->first_row < end; });
    const std::size_t item = item_size(out.dtype());
    const RowKernels& kernels = RowKernels::of(out.dtype());
    for (Index stripe = 0; stripe < count_; ++stripe) {
        const std::byte* terms =
            static_cast<const std::byte*>(vector) + (stripe << column_bits_) * item;
        for (const auto& block : std::span(first, last)) {
            const std::uint32_t* const places = block->places.data();
            const auto start_of = [&](Index row) {
                const std::uint32_t* const from = places + block->starts[stripe];
                const std::uint32_t* const to = places + block->starts[stripe + 1];
                if (row <= block->first_row) return from;
                if (row > block->last_row) return to;
                return std::lower_bound(from, to,
                                        (row - block->first_row) << StripeEntries::row_shift);
            };
            const std::span wanted(start_of(begin), start_of(end));
            kernels.gather_stripe({wanted, block->values.data() + (wanted.data() - places) * item},
                                  terms, block->first_row - first_row, out.mutable_data());
        }
    }
}

}  // namespace eindb::sparse
