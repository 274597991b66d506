#include "tests/unit/storage/rig.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>
#include <utility>

#include "core/tensor/traverse.h"

namespace eindb::test {

Rig::Rig(Index block_bytes) {
    configure({.block_bytes = block_bytes});
    options.folder = "/data";
    options.segment_bytes = 16 * block_bytes;
    options.reserve_bytes = 0;
    options.reclaim_interval = std::chrono::hours(1);
}

Rig::~Rig() {
    db.reset();
    configure({});
}

Rig& Rig::copy_folder(const std::string& path) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
        if (entry.is_directory()) continue;
        std::vector<std::byte> bytes(entry.file_size());
        storage::FileSystem::real()->open(entry.path())->read(0, bytes);
        const std::filesystem::path copy = options.folder / entry.path().lexically_relative(path);
        const auto file = disk->create(copy);
        file->write(0, bytes);
        file->sync();
        disk->sync_folder(copy.parent_path());
    }
    return *this;
}

Rig& Rig::open() {
    db.reset();
    options.file_system = disk;
    db = storage::Database::open(options);
    return *this;
}

void Rig::cut_power_and_open(std::uint64_t seed) {
    std::shared_ptr<FragileDisk> survivor = disk->after_power_cut(seed);
    db.reset();
    disk = std::move(survivor);
    open();
}

void Rig::put(const std::string& name, const TensorPtr& values, Chain chain) const {
    write([&](Transaction& transaction) { transaction.put(name, values, {.chain = chain}); });
}

Numbers Rig::get(const std::string& name, const When& when) const {
    return numbers_in(db->read({})->read(name, when));
}

TensorPtr tensor_of(const Numbers& numbers, Shape shape, Layout layout) {
    TensorPtr dense = array_tensor(Array::copy_of(DType::int64, std::move(shape), numbers.data()));
    return layout == Layout::dense ? dense : sparse_view(dense);
}

TensorPtr vector_of(const Numbers& numbers, Layout layout) {
    return tensor_of(numbers, {std::ssize(numbers)}, layout);
}

Numbers numbers_in(const TensorPtr& tensor) {
    const Array array = read_all(*dense_view(tensor));
    return {array.data<std::int64_t>(), array.data<std::int64_t>() + array.size()};
}

Numbers counting(Index count, std::int64_t first) {
    Numbers numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

Numbers noise(Index count, std::uint64_t seed) {
    Numbers numbers(count);
    std::ranges::generate(numbers, std::mt19937_64(seed));
    return numbers;
}

std::int64_t element(Transaction& transaction, const std::string& name, Index index) {
    return dense_view(transaction.read(name, {}))->read({{index, 1}}).item().to_int64();
}

void set_element(Transaction& transaction, const std::string& name, Index index,
                 std::int64_t value) {
    transaction.write(name, {{index, 1}}, vector_of({value}), WriteOp::set);
}

}  // namespace eindb::test
