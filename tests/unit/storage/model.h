#pragma once

#include <map>
#include <random>
#include <string>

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

/// Everything that a transaction sees.
Model model_of(Transaction& transaction);

/// One random transaction of a few writes of every kind, and what it makes of the model.
struct ModelStep {
    Model after;
    std::vector<storage::Session::Body> writes;

    ModelStep(Model before, std::mt19937_64& random);
    void operator()(Transaction& transaction) const;
};

}  // namespace eindb::test
