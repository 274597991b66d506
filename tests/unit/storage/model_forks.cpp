// The model's tags, forks and merges.

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "tests/unit/storage/model.h"

namespace eindb::test {
namespace {

using Body = storage::Session::Body;
using MaybeTensor = std::optional<ModelTensor>;

Model model_under(Model model, std::string_view prefix) {
    std::erase_if(model, [&](const auto& tensor) { return !tensor.first.starts_with(prefix); });
    return model;
}

MaybeTensor found_in(const Model& model, const std::string& name) {
    return model.contains(name) ? MaybeTensor(model.at(name)) : std::nullopt;
}

bool are_alike(const MaybeTensor& a, const MaybeTensor& b) {
    return a && b ? a->layout == b->layout && a->values == b->values : !a && !b;
}

/// A three-way merge of one tensor after another.
struct ModelMerger {
    bool fork_wins = false;
    std::size_t conflicts = 0;

    MaybeTensor merged(const MaybeTensor& base, const MaybeTensor& origin,
                       const MaybeTensor& fork) {
        if (are_alike(base, fork) || are_alike(origin, fork)) return origin;
        if (are_alike(base, origin)) return fork;
        const auto extends_base = [&](const MaybeTensor& side) {
            return base && side && side->layout == base->layout && side->rows() >= base->rows();
        };
        if (!extends_base(origin) || !extends_base(fork)) {
            ++conflicts;
            return fork_wins ? fork : origin;
        }

        const auto at = [](const MaybeTensor& side, std::size_t i) {
            return i < side->values.size() ? std::optional(side->values[i]) : std::nullopt;
        };
        ModelTensor result = *origin;
        result.values.resize(std::max(origin->values.size(), fork->values.size()));
        bool has_conflict = false;
        for (std::size_t i = 0; i < fork->values.size(); ++i) {
            if (at(fork, i) == at(base, i) || at(fork, i) == at(origin, i)) continue;
            const bool is_contested = at(origin, i) != at(base, i);
            has_conflict = has_conflict || is_contested;
            if (fork_wins || !is_contested) result.values[i] = fork->values[i];
        }
        conflicts += has_conflict ? 1 : 0;
        return result;
    }
};

class HoldStepMaker {
public:
    HoldStepMaker(ModelDatabase& model, std::mt19937_64& random) : model_(model), random_(random) {}

    Body tag() {
        std::string name = "t";
        while (model_.tags.contains(name)) name += 't';
        if (name.size() > 3) return {};
        const std::string prefix = std::vector<std::string>{"", "a/", "a/", "b/"}[random_() % 4];
        model_.tags[name] = {prefix, model_under(model_.tensors, prefix)};
        return [=](Transaction& transaction) { transaction.create_tag(name, prefix, {}); };
    }

    Body drop_tag() {
        if (model_.tags.empty()) return {};
        const std::string name = any_key(model_.tags);
        model_.tags.erase(name);
        return [=](Transaction& transaction) { transaction.drop_tag(name); };
    }

    /// "b/" is a fork of "a/", and "c/" of either; of the present or of a tag.
    Body fork() {
        const std::string prefix = model_under(model_.tensors, "b/").empty() ? "b/" : "c/";
        storage::PrefixState origin{prefix == "c/" && random_() % 2 == 0 ? "b/" : "a/"};
        if (!model_.tags.empty() && random_() % 3 == 0) origin.when.tag = any_key(model_.tags);
        const Model source =
            model_under(origin.when.tag ? model_.tags[*origin.when.tag].tensors : model_.tensors,
                        origin.prefix);
        if (source.empty() || !model_under(model_.tensors, prefix).empty()) return {};

        const Chain chain = random_() % 4 == 0 ? Chain::block : Chain::sync;
        for (const auto& [name, tensor] : source) {
            model_.tensors[prefix + name.substr(origin.prefix.size())] = {tensor.layout, chain, 1,
                                                                          tensor.values};
        }
        model_.forks[prefix] = {origin.prefix, model_under(model_.tensors, prefix)};
        return [=](Transaction& transaction) { transaction.fork(origin, prefix, chain); };
    }

    Body merge() {
        if (model_.forks.empty()) return {};
        const std::string prefix = any_key(model_.forks);
        ModelHold& base = model_.forks[prefix];
        ModelMerger merger{.fork_wins = random_() % 2 == 0};
        for (const char* ending : {"x", "y", "z"}) {
            const std::string name = base.prefix + ending;
            const MaybeTensor old = found_in(model_.tensors, name);
            MaybeTensor merged = merger.merged(found_in(base.tensors, prefix + ending), old,
                                               found_in(model_.tensors, prefix + ending));
            if (are_alike(merged, old)) continue;
            model_.tensors.erase(name);
            if (!merged) continue;
            merged->version = old ? old->version + 1 : 1;
            if (old) merged->chain = old->chain;
            model_.tensors[name] = *merged;
        }
        base.tensors = model_under(model_.tensors, prefix);

        std::optional<storage::Prefer> prefer;
        if (merger.conflicts > 0)
            prefer = merger.fork_wins ? storage::Prefer::fork : storage::Prefer::origin;
        return [=](Transaction& transaction) {
            ensure(transaction.merge(prefix, prefer).conflicts.size() == merger.conflicts,
                   "a merge finds the conflicts that the model does");
        };
    }

    Body unfork() {
        if (model_.forks.empty()) return {};
        const std::string prefix = any_key(model_.forks);
        model_.forks.erase(prefix);
        std::erase_if(model_.tensors,
                      [&](const auto& tensor) { return tensor.first.starts_with(prefix); });
        return [=](Transaction& transaction) {
            transaction.unfork(prefix);
            for (const std::string& name : transaction.names(prefix)) transaction.drop(name, true);
        };
    }

private:
    std::string any_key(const std::map<std::string, ModelHold>& holds) {
        return std::next(holds.begin(), static_cast<Index>(random_() % holds.size()))->first;
    }

    ModelDatabase& model_;
    std::mt19937_64& random_;
};

}  // namespace

ModelDatabase ModelDatabase::of(storage::Session& database) {
    const auto now = database.read({});
    ModelDatabase model{.tensors = model_of(*now)};
    for (const storage::TagInfo& tag : now->tags())
        model.tags[tag.name] = {tag.prefix, model_of(*database.read({.tag = tag.name}))};
    for (const storage::ForkInfo& fork : now->forks()) {
        model.forks[fork.prefix] = {fork.origin,
                                    model_of(*database.read({.commit = fork.commit}), fork.prefix)};
    }
    return model;
}

Body step_with_holds(ModelDatabase& model, std::mt19937_64& random, ModelStep::Kind kind) {
    HoldStepMaker maker(model, random);
    switch (kind) {
        case ModelStep::Kind::tag: return maker.tag();
        case ModelStep::Kind::drop_tag: return maker.drop_tag();
        case ModelStep::Kind::fork: return maker.fork();
        case ModelStep::Kind::merge: return maker.merge();
        case ModelStep::Kind::unfork: return maker.unfork();
        default: return {};
    }
}

void remove_everything(storage::Session& database) {
    database.write({}, [](Transaction& transaction) {
        for (const std::string& name : transaction.names("")) transaction.drop(name, true);
        for (const storage::TagInfo& tag : transaction.tags()) transaction.drop_tag(tag.name);
        for (const storage::ForkInfo& fork : transaction.forks()) transaction.unfork(fork.prefix);
        transaction.prune_prefix("", transaction.snapshot());
    });
}

}  // namespace eindb::test
