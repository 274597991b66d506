#include "protocol/language/runtime/saved_labels.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/value/labels.h"

namespace eindb::language {
namespace {

std::optional<std::vector<std::string>> dims_to_store(StoredTensors& stored,
                                                      const std::string& name, const Value& x) {
    if (x.labels() == nullptr) return std::nullopt;
    std::vector<std::string> names;
    for (const AxisLabel& axis : x.labels()->axes) names.push_back(axis.name);
    if (std::ranges::count(names, "") == 0) return names;
    // Storage names all axes or none, so the old names stay unless x contradicts them.
    const auto agrees = [](const std::string& own, const std::string& old) {
        return own.empty() || own == old;
    };
    if (std::ranges::equal(names, stored.dims(name), agrees)) return std::nullopt;
    return std::vector<std::string>();
}

bool has_values(const CoordinatePtr& coordinate) {
    try {
        return coordinate_values(coordinate).has_value();
    } catch (const Error& error) {
        if (error.code() != ErrorCode::index_error) throw;
        return false;
    }
}

}  // namespace

TensorInfo SavedLabels::save(const std::string& name, const Value& x, PutOptions options) {
    if (!options.dims) options.dims = dims_to_store(*stored_, name, x);
    TensorInfo info = stored_->save(name, x.to_tensor(), options);
    saved_.erase(name);
    if (x.labels() != nullptr && info.dims) saved_.emplace(name, x.labels());
    return info;
}

std::vector<std::string> SavedLabels::warnings() const {
    std::vector<std::string> found;
    for (const auto& [name, labels] : saved_) {
        if (!stored_->contains(name)) continue;
        const std::vector<AxisLabel> axes = labels_of(stored_->load(name)).axes;
        if (axes.size() != labels->axes.size()) continue;
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            const AxisLabel& now = axes[axis];
            const AxisLabel& before = labels->axes[axis];
            const CoordinatePtr common = common_coordinate(now.coordinate, before.coordinate);
            if (now.name != before.name || common == now.coordinate) continue;
            const std::string vector = coordinate_name(name, now.name);
            if (stored_->refusal(vector) || stored_->is_written(vector) ||
                !has_values(now.coordinate) || has_values(common))
                continue;
            found.push_back(fmt::format(
                "'{}' is now paired with the coordinate '{}', but its axis '{}' had other labels "
                "or another order; save the coordinate too, or save both in another group",
                name, vector, now.name));
        }
    }
    return found;
}

}  // namespace eindb::language
