#pragma once

// One dense block as bytes. A patch is a list of runs, each a 32-bit offset into the block, a
// 32-bit length, and that many bytes. A null slot is a block of zeros.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/memory/reservation.h"
#include "storage/values/content.h"

namespace eindb::storage {

/// Where a new block or page waits for its commit. Memory is only a wish, and suits what is small
/// or soon overwritten.
enum class Staging : std::uint8_t { in_memory, on_disk };

/// Writes of more blocks than this go straight to disk, while the next are computed.
inline constexpr Index most_blocks_in_memory = 32;

inline constexpr std::size_t run_header_bytes = 8;

/// The most that the runs of one patch may take. Past it, writing the block costs little more.
std::size_t max_patch_bytes();

bool all_zero(std::span<const std::byte> bytes);

/// Builds the runs of a patch, joining those that touch.
class RunList {
public:
    void add(std::size_t offset, std::span<const std::byte> bytes);
    const std::string& bytes() const { return runs_; }

private:
    std::string runs_;
    std::size_t last_header_ = 0;
    std::size_t last_end_ = SIZE_MAX;
};

template <class Visitor>
void for_each_run(std::string_view runs, Visitor visit) {
    for (Decoder in(runs); !in.rest().empty();) {
        const auto offset = in.number<std::uint32_t>();
        visit(offset, bytes_of(in.text()));
    }
}

/// A block's bytes as an array; without any, zeros.
Array array_of(const Bytes& bytes, DType dtype, Shape extents);

/// A block's bytes, filled up with zeros to at least `length`.
Bytes block_bytes(const Blobs& blobs, const SlotPtr& slot, std::size_t length);
/// The same in a buffer of the caller's own.
Buffer copy_of_block(const Blobs& blobs, const SlotPtr& slot, std::size_t length);

/// Its bytes if the block is committed and cached, or is zeros, and so costs no read; else none.
std::optional<Bytes> block_at_hand(const Blobs& blobs, const SlotPtr& slot, std::size_t length);

/// A block with these bytes, which may be `lent`, in the place of `replaced`, which may be null.
SlotPtr new_block(Blobs& blobs, const Bytes& bytes, const BlockForm& form, const SlotPtr& replaced,
                  Staging staging);

/// `slot`, grown to `form`, with `runs` laid over it. Patches that have grown heavy beside their
/// block are folded into a new one.
SlotPtr patched_block(Blobs& blobs, const SlotPtr& slot, const BlockForm& form,
                      std::string_view runs, Staging staging);

/// The runs that turn `before` into `after`, which are equally long, in elements of `item` bytes.
std::string differing_runs(const Bytes& before, const Bytes& after, std::size_t item);

/// The same block in a form that one row can hold, in the place of the committed `base`: a blob,
/// or `pending` runs over `base`, a plain blob or nothing. `admit` is asked for the memory that a
/// patch of some size will take; if it refuses, the patch is folded into a new blob.
SlotPtr storable_block(Blobs& blobs, const SlotPtr& slot, const BlockForm& form,
                       const SlotPtr& base, const std::function<bool(std::size_t bytes)>& admit);

}  // namespace eindb::storage
