#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/settings.h"
#include "storage/database.h"
#include "tests/unit/storage/fragile_disk.h"

namespace eindb::test {

using storage::Transaction;
using Numbers = std::vector<std::int64_t>;

/// A database on a fragile disk, which reclaims space only when told to.
struct Rig {
    static constexpr Index tiny_blocks = 4096;
    static constexpr Index real_blocks = Settings{}.block_bytes;

    /// Sets the engine's block size while it lives. Call `open` next.
    explicit Rig(Index block_bytes);
    ~Rig();
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;

    /// Puts a real data folder on the disk, durably.
    Rig& copy_folder(const std::string& path);
    /// Closes the database first, if it is open.
    Rig& open();
    void cut_power_and_open(std::uint64_t seed);

    storage::WriteResult write(const storage::Session::Body& body) const {
        return db->write({}, body);
    }
    void put(const std::string& name, const TensorPtr& values, Chain chain = Chain::sync) const;
    Numbers get(const std::string& name, const When& when = {}) const;

    std::shared_ptr<FragileDisk> disk = std::make_shared<FragileDisk>();
    storage::Options options;
    std::unique_ptr<storage::Database> db;
};

/// int64 tensors from and to their elements in row-major order.
TensorPtr tensor_of(const Numbers& numbers, Shape shape, Layout layout = Layout::dense);
TensorPtr vector_of(const Numbers& numbers, Layout layout = Layout::dense);
Numbers numbers_in(const TensorPtr& tensor);

inline bool mentions(const std::string& text, std::string_view words) {
    return text.find(words) != std::string::npos;
}

/// `first`, `first + 1`, and so on.
Numbers counting(Index count, std::int64_t first = 1);

/// The same numbers for each seed, which do not compress.
Numbers noise(Index count, std::uint64_t seed = 1);

/// One element of a vector.
std::int64_t element(Transaction& transaction, const std::string& name, Index index);
void set_element(Transaction& transaction, const std::string& name, Index index,
                 std::int64_t value);

}  // namespace eindb::test
