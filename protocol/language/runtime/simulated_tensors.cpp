#include "protocol/language/runtime/simulated_tensors.h"

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/plan/plan.h"
#include "protocol/formats/format.h"

namespace eindb::language {
namespace {

/// A stored tensor whose values nobody has computed. Forcing them ends the explanation.
class StandInNode final : public Node {
public:
    StandInNode(const TensorType& type, std::string name)
        : Node(type, {}, Elements::any), name_(std::move(name)) {}

    std::string describe() const override { return fmt::format("read '{}' as written", name_); }
    int cost() const override { return 0; }
    TensorPtr lower(const Lowering& /*plan*/) const override {
        fail(ErrorCode::internal, "internal error: explaining a program computed a value");
    }

private:
    std::string name_;
};

}  // namespace

void SimulatedTensors::add_steps(std::string heading, const std::vector<Expr>& results) {
    plan_.push_back(std::move(heading));
    if (results.empty()) return;
    for (const std::string& step : explain(results)) plan_.push_back("  " + step);
}

TensorInfo SimulatedTensors::pretend(const std::string& name, const TensorType& type,
                                     std::vector<std::string> dims) {
    validate_addressable_name(name);
    open_coordinates(name);
    written_.insert(name);
    TensorInfo info{.name = name, .type = type};
    if (!dims.empty() && dims.size() == type.shape.size()) info.dims = std::move(dims);
    note_write(info, make_node<StandInNode>(type, name));
    return info;
}

std::vector<std::string> SimulatedTensors::names(const std::string& prefix) {
    const std::vector<std::string> stored = StoredTensors::names(prefix);
    std::set<std::string> names(stored.begin(), stored.end());
    for (const std::string& name : written_) {
        names.erase(name);
        if (name.starts_with(prefix) && contains(name)) names.insert(name);
    }
    return {names.begin(), names.end()};
}

TensorInfo SimulatedTensors::save(const std::string& name, const Expr& values,
                                  const PutOptions& options) {
    add_steps(fmt::format("save '{}':", name), {values});
    return pretend(name, values.type(), options.dims.value_or(dims(name)));
}

TensorInfo SimulatedTensors::append(const std::string& name, const Expr& rows,
                                    const PutOptions& /*options*/) {
    add_steps(fmt::format("append to '{}':", name), {rows});
    if (!contains(name)) return pretend(name, rows.type(), {});
    TensorType grown = type(name);
    grown.shape[0] = checked_add(grown.shape[0], rows.shape()[0]);
    return pretend(name, grown, dims(name));
}

void SimulatedTensors::write(const std::string& name, const RegionWrite& write, WriteOp op) {
    add_steps(fmt::format("{} '{}':", op == WriteOp::add ? "add to" : "write into", name),
              {write.values});
    pretend(name, type(name), dims(name));
}

void SimulatedTensors::scatter(const std::string& name,
                               const std::vector<AdvancedSubscript>& subscripts,
                               const Expr& values) {
    std::vector<Expr> needed{values};
    for (const AdvancedSubscript& subscript : subscripts) {
        if (const auto* indices = std::get_if<Expr>(&subscript)) needed.push_back(*indices);
    }
    add_steps(fmt::format("write into chosen elements of '{}':", name), needed);
    pretend(name, type(name), dims(name));
}

TensorInfo SimulatedTensors::rechunk(const std::string& name, const PutOptions& /*options*/) {
    add_steps(fmt::format("rechunk '{}':", name), {read(name)});
    return pretend(name, type(name), dims(name));
}

void SimulatedTensors::rename(const std::string& from, const std::string& to) {
    const TensorType moved = type(from);
    add_steps(fmt::format("rename '{}' to '{}'", from, to), {});
    const std::vector<std::string> names = dims(from);
    open_coordinates(from);
    written_.insert(from);
    note_write(from, std::nullopt);
    pretend(to, moved, names);
}

void SimulatedTensors::drop(const std::string& name, bool /*force*/) {
    add_steps(fmt::format("drop '{}', {}", name, to_string(type(name))), {});
    open_coordinates(name);
    written_.insert(name);
    note_write(name, std::nullopt);
}

}  // namespace eindb::language
