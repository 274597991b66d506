#include "protocol/language/runtime/stored_tensors.h"

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/plan/plan.h"
#include "core/registry/registry.h"
#include "protocol/formats/format.h"

namespace eindb::language {

StoredTensors::Entry& StoredTensors::entry(const std::string& name) {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
    Entry fresh;
    if (std::optional<TensorInfo> info = catalog_->find(name)) {
        fresh.type = std::move(info->type);
        fresh.commit = info->commit;
    }
    return entries_.emplace(name, std::move(fresh)).first->second;
}

StoredTensors::Entry& StoredTensors::existing(const std::string& name) {
    Entry& found = entry(name);
    if (!found.type) {
        fail(ErrorCode::not_found, "there is no tensor named '{:.255}'{}", name,
             suggestion(name, names("")));
    }
    found.was_used = true;
    return found;
}

TensorType StoredTensors::type(const std::string& name) { return *existing(name).type; }

Expr StoredTensors::read(const std::string& name) {
    Entry& found = existing(name);
    if (found.value) return *found.value;
    TensorPtr values = catalog_->read(name, {});
    if (earlier_ != nullptr && earlier_->contains(name) &&
        earlier_->at(name).commit == found.commit) {
        // The same values, but this transaction must hear of what is read.
        found.value = earlier_->at(name).leaf;
        found.value->node().hold(std::move(values));
    } else {
        found.value = leaf(std::move(values));
    }
    return *found.value;
}

Expr StoredTensors::read(const std::string& name, const When& when) {
    const Moment moment{when.version, when.commit, when.unix_microseconds};
    if (moment == Moment{}) return read(name);
    std::map<Moment, Expr>& past = entry(name).past;
    if (!past.contains(moment)) past.emplace(moment, leaf(catalog_->read(name, when)));
    return past.at(moment);
}

std::vector<std::string> StoredTensors::names(const std::string& prefix) {
    return catalog_->names(prefix);
}

bool StoredTensors::was_used(const std::string& name) const {
    const auto found = entries_.find(name);
    return found != entries_.end() && found->second.was_used && found->second.type;
}

std::vector<Expr> StoredTensors::leaves(const std::optional<std::string>& name) const {
    std::vector<Expr> result;
    const auto [first, last] =
        name ? entries_.equal_range(*name) : std::pair(entries_.begin(), entries_.end());
    for (auto one = first; one != last; ++one) {
        if (one->second.value) result.push_back(*one->second.value);
        for (const auto& state : one->second.past) result.push_back(state.second);
    }
    return result;
}

StoredLeaves StoredTensors::committed_leaves() const {
    StoredLeaves result;
    for (const auto& [name, one] : entries_) {
        if (one.commit && one.value) result.emplace(name, StoredLeaf{*one.commit, *one.value});
    }
    return result;
}

void StoredTensors::note_write(const std::string& name, std::optional<TensorType> type,
                               std::optional<Expr> value) {
    Entry& written = entries_[name];
    written.type = std::move(type);
    written.value = std::move(value);
    written.commit.reset();
    written.past.clear();
    ++writes_;
}

TensorInfo StoredTensors::save(const std::string& name, const Expr& values,
                               const PutOptions& options) {
    validate_addressable_name(name);
    TensorInfo info = catalog_->put(name, plan(values), options);
    note_write(name, info.type);
    return info;
}

TensorInfo StoredTensors::append(const std::string& name, const Expr& rows,
                                 const PutOptions& options) {
    validate_addressable_name(name);
    TensorInfo info = catalog_->append(name, plan(rows), options);
    note_write(name, info.type);
    return info;
}

void StoredTensors::write(const std::string& name, const RegionWrite& write, WriteOp op) {
    catalog_->write(name, write.region, plan(write.values), op);
    note_write(name, type(name));
}

void StoredTensors::scatter(const std::string& name,
                            const std::vector<AdvancedSubscript>& subscripts, const Expr& values) {
    scatter_into(*catalog_, name, read(name), subscripts, values);
    note_write(name, type(name));
}

TensorInfo StoredTensors::rechunk(const std::string& name, const PutOptions& options) {
    existing(name);
    TensorInfo info = catalog_->rechunk(name, options);
    note_write(name, info.type);
    return info;
}

void StoredTensors::rename(const std::string& from, const std::string& to) {
    const Entry moved = existing(from);
    validate_addressable_name(to);
    catalog_->rename(from, to);
    note_write(from, std::nullopt);
    note_write(to, moved.type, moved.value);
}

void StoredTensors::drop(const std::string& name, bool force) {
    existing(name);
    catalog_->drop(name, force);
    note_write(name, std::nullopt);
}

}  // namespace eindb::language
