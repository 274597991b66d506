#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/language/runtime/stored_tensors.h"

namespace eindb::language {

/// The stored tensors of a program that is being explained. A write computes nothing: it adds its
/// steps to the plan, and later reads see a stand-in of the right type.
class SimulatedTensors final : public StoredTensors {
public:
    using StoredTensors::StoredTensors;

    /// Adds a heading, and under it the steps that would compute `results`.
    void add_steps(std::string heading, const std::vector<Expr>& results);
    std::vector<std::string> take_plan() { return std::move(plan_); }

    std::vector<std::string> names(const std::string& prefix) override;
    TensorInfo save(const std::string& name, const Expr& values,
                    const PutOptions& options) override;
    TensorInfo append(const std::string& name, const Expr& rows,
                      const PutOptions& options) override;
    void write(const std::string& name, const RegionWrite& write, WriteOp op) override;
    void scatter(const std::string& name, const std::vector<AdvancedSubscript>& subscripts,
                 const Expr& values) override;
    TensorInfo rechunk(const std::string& name, const PutOptions& options) override;
    void rename(const std::string& from, const std::string& to) override;
    void drop(const std::string& name, bool force) override;
    void add_to_plan(const std::string& remark) override { plan_.push_back(remark); }

private:
    TensorInfo pretend(const std::string& name, const TensorType& type,
                       std::vector<std::string> dims);

    std::vector<std::string> plan_;
    std::set<std::string> written_;
};

}  // namespace eindb::language
