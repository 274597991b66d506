#include "tests/unit/storage/model.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "core/exec/scratch.h"
#include "core/tensor/cursors.h"

namespace eindb::test {
namespace {

constexpr Index columns = ModelTensor::columns;

class StepMaker {
public:
    StepMaker(ModelDatabase& database, std::mt19937_64& random)
        : model_(database.tensors), random_(random) {
        for (const auto& [prefix, fork] : database.forks) prefixes_.push_back(prefix);
    }

    /// As the route does it. The file has two of the three names that a prefix may have.
    std::vector<storage::Session::Body> replacing_import() {
        const std::string prefix = any_prefix();
        std::set<std::string> members{prefix + "x", prefix + "y", prefix + "z"};
        model_.erase(members.extract(std::next(members.begin(), below(3))).value());
        std::vector<storage::Session::Body> writes{[=](Transaction& transaction) {
            for (const std::string& name : transaction.names(prefix)) {
                if (!members.contains(name)) transaction.drop_keeping_history(name);
            }
        }};
        for (const std::string& name : members) writes.push_back(put(name));
        return writes;
    }

    storage::Session::Body prune_prefix() {
        return [prefix = any_prefix()](Transaction& transaction) {
            transaction.prune_prefix(prefix, transaction.snapshot());
        };
    }

    storage::Session::Body next() {
        const std::string name = any_name();
        const std::string other = any_name();
        if (!model_.contains(name) || model_[name].rows() == 0) return put(name);
        switch (below(16)) {
            case 0: return put(name);
            case 1: return drop(name);
            case 2: return model_.contains(other) ? copy(name, other) : rename(name, other);
            case 3: return prune(name);
            case 9: return rechunk(name);
            case 4:
            case 5: return append(name);
            case 6:
            case 7:
            case 8: return write_entries(name);
            default: return write_region(name);
        }
    }

private:
    Index below(Index limit) { return static_cast<Index>(random_() % limit); }
    Index small_or_below(Index limit) {
        return below(below(2) == 0 ? std::min<Index>(2, limit) : limit);
    }
    std::string any_prefix() { return prefixes_[below(std::ssize(prefixes_))]; }
    std::string any_name() {
        const std::string prefix = any_prefix();
        return prefix + static_cast<char>('x' + below(3));
    }
    Layout any_layout() { return below(2) == 0 ? Layout::dense : Layout::sparse; }
    WriteOp any_op() { return below(3) == 0 ? WriteOp::add : WriteOp::set; }

    PutOptions any_packing(Layout layout) {
        PutOptions options;
        if (below(4) == 0) options.compression = static_cast<Compression>(below(3));
        if (layout == Layout::dense && below(2) == 0)
            options.chunks =
                below(4) == 0 ? Chunking() : Chunking::of_extents({20 + below(200), 1 + below(4)});
        return options;
    }

    /// Small numbers, so that sums cancel; and at times only zeros, so that blocks and pages empty.
    Numbers any_numbers(Index count) {
        Numbers numbers(count);
        if (below(5) == 0) return numbers;
        // Noise does not compress.
        const bool is_noise = below(3) == 0;
        for (std::int64_t& number : numbers)
            number = is_noise ? below(Index{1} << 56U) : below(5) - 2;
        return numbers;
    }

    Range any_range(Index extent) {
        const Index start = below(extent);
        const Index step = 1 + below(3) / 2;
        return {start, 1 + small_or_below(ceil_div(extent - start, step)), step};
    }

    ModelTensor& written(const std::string& name) {
        ModelTensor& tensor = model_[name];
        if (written_.insert(name).second) ++tensor.version;
        return tensor;
    }

    storage::Session::Body put(const std::string& name) {
        ModelTensor& tensor = written(name);
        tensor.layout = any_layout();
        if (below(3) == 0) tensor.chain = Chain::block;
        if (below(2) == 0 || tensor.values.empty()) {
            tensor.values = any_numbers(below(400) * columns);
        } else {
            // Most blocks are then shared with the old version, or are differences from it.
            const Index last = below(std::ssize(tensor.values));
            for (Index i = below(2) == 0 ? 0 : last; i <= last; i += 3) ++tensor.values[i];
        }
        PutOptions options = any_packing(tensor.layout);
        options.chain = tensor.chain;
        return [name, tensor, options, staged = below(2) == 0](Transaction& transaction) {
            const TensorPtr values =
                tensor_of(tensor.values, {tensor.rows(), columns}, tensor.layout);
            const auto stager =
                transaction.stager_for(name, options, storage::UploadKind::replacement);
            transaction.put(name, staged ? stage(values, *stager) : values, options);
        };
    }

    storage::Session::Body rechunk(const std::string& name) {
        return [name, options = any_packing(written(name).layout)](Transaction& transaction) {
            transaction.rechunk(name, options);
        };
    }

    storage::Session::Body copy(const std::string& from, const std::string& to) {
        written(to).values = model_[from].values;
        model_[to].layout = model_[from].layout;
        return
            [=](Transaction& transaction) { transaction.put(to, transaction.read(from, {}), {}); };
    }

    storage::Session::Body drop(const std::string& name) {
        model_.erase(name);
        written_.erase(name);
        return [=](Transaction& transaction) { transaction.drop(name, true); };
    }

    storage::Session::Body rename(const std::string& from, const std::string& to) {
        model_[to] = model_.extract(from).mapped();
        if (written_.erase(from) > 0) written_.insert(to);
        return [=](Transaction& transaction) { transaction.rename(from, to); };
    }

    storage::Session::Body prune(const std::string& name) {
        return [name, before = model_[name].version](Transaction& transaction) {
            transaction.prune(name, before - 1);
        };
    }

    storage::Session::Body append(const std::string& name) {
        const Index rows = small_or_below(150);
        const Numbers added = any_numbers(rows * columns);
        Numbers& values = written(name).values;
        values.insert(values.end(), added.begin(), added.end());
        return [name, values = tensor_of(added, {rows, columns}, any_layout())](
                   Transaction& transaction) { transaction.append(name, values, {}); };
    }

    storage::Session::Body write_region(const std::string& name) {
        ModelTensor& tensor = written(name);
        const Region region{any_range(tensor.rows()),
                            below(2) == 0 ? Range{0, columns} : any_range(columns)};
        const Numbers numbers = any_numbers(region[0].count * region[1].count);
        const WriteOp op = any_op();
        for (Index i = 0; i < std::ssize(numbers); ++i) {
            const Index row = region[0].at(i / region[1].count);
            std::int64_t& cell = tensor.values[row * columns + region[1].at(i % region[1].count)];
            cell = numbers[i] + (op == WriteOp::add ? cell : 0);
        }
        return [=, values = tensor_of(numbers, shape_of(region), any_layout())](
                   Transaction& transaction) { transaction.write(name, region, values, op); };
    }

    storage::Session::Body write_entries(const std::string& name) {
        ModelTensor& tensor = written(name);
        std::set<Index> offsets;
        for (Index left = small_or_below(300); left >= 0; --left) {
            offsets.insert(below(tensor.rows() * columns));
        }
        const Numbers numbers = any_numbers(std::ssize(offsets));
        const WriteOp op = any_op();
        auto number = numbers.begin();
        for (const Index offset : offsets) {
            tensor.values[offset] = *number++ + (op == WriteOp::add ? tensor.values[offset] : 0);
        }
        const Entries entries{
            sparse::coordinates_of({offsets.begin(), offsets.end()}, {tensor.rows(), columns}),
            Array::copy_of(DType::int64, {std::ssize(numbers)}, numbers.data())};
        return [=](Transaction& transaction) {
            transaction.write_entries(name, *sparse::rebatched(sparse::one_batch(entries), 1, 40),
                                      op);
        };
    }

    Model& model_;
    std::mt19937_64& random_;
    std::vector<std::string> prefixes_{"a/"};
    std::set<std::string> written_;
};

}  // namespace

Model model_of(Transaction& transaction, std::string_view prefix) {
    Model model;
    for (const TensorInfo& info : transaction.list(prefix, "", SIZE_MAX).tensors) {
        model[info.name] = {info.type.layout, info.chain, info.version,
                            numbers_in(transaction.read(info.name, {}))};
    }
    return model;
}

ModelStep::ModelStep(ModelDatabase before, std::mt19937_64& random, Kind wanted)
    : after(std::move(before)), kind(wanted) {
    StepMaker maker(after, random);
    if (kind == Kind::replacing_import) {
        writes = maker.replacing_import();
    } else if (kind == Kind::prune) {
        writes = {maker.prune_prefix()};
    } else if (const storage::Session::Body step = step_with_holds(after, random, kind)) {
        writes = {step};
    } else {
        kind = Kind::writes;
        for (std::uint64_t left = 1 + random() % 3; left > 0; --left)
            writes.push_back(maker.next());
    }
}

void ModelStep::operator()(Transaction& transaction) const {
    for (const auto& write : writes) write(transaction);
}

}  // namespace eindb::test
