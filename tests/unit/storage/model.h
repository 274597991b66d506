#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/unit/storage/rig.h"

namespace eindb::test {

/// An int64 matrix of five columns, as plain numbers.
struct ModelTensor {
    static constexpr Index columns = 5;

    Layout layout = Layout::dense;
    Chain chain = Chain::sync;
    std::uint64_t version = 0;
    Numbers values;

    Index rows() const { return std::ssize(values) / columns; }
    bool operator==(const ModelTensor&) const = default;
};

using Model = std::map<std::string, ModelTensor>;

/// What a transaction sees under a prefix.
Model model_of(Transaction& transaction, std::string_view prefix = "");

/// The tensors that a tag holds, or the base of a fork.
struct ModelHold {
    /// The tag's, or that of the fork's origin.
    std::string prefix;
    Model tensors;

    bool operator==(const ModelHold&) const = default;
};

struct ModelDatabase {
    Model tensors;
    /// By name, and by prefix.
    std::map<std::string, ModelHold> tags;
    std::map<std::string, ModelHold> forks;

    static ModelDatabase of(storage::Session& database);
    bool operator==(const ModelDatabase&) const = default;
};

/// One random transaction, and what it makes of the model.
struct ModelStep {
    enum class Kind : std::uint8_t {
        /// A few writes of every kind to single tensors, which stand in for any other kind of step
        /// that the model does not allow.
        writes,
        replacing_import,
        prune,
        tag,
        drop_tag,
        fork,
        merge,
        unfork,
    };

    ModelDatabase after;
    Kind kind;
    std::vector<storage::Session::Body> writes;

    ModelStep(ModelDatabase before, std::mt19937_64& random, Kind wanted);
    void operator()(Transaction& transaction) const;
};

/// The steps from `tag` on, in model_forks.cpp. It is empty if the model does not allow the step.
storage::Session::Body step_with_holds(ModelDatabase& model, std::mt19937_64& random,
                                       ModelStep::Kind kind);

/// Removes every tensor, tag and fork, and all of the past.
void remove_everything(storage::Session& database);

}  // namespace eindb::test
