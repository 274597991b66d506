#include "protocol/language/runtime/stored_tensors.h"

#include <utility>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/plan/plan.h"
#include "core/registry/registry.h"
#include "core/value/labels.h"
#include "protocol/formats/format.h"

namespace eindb::language {

std::string coordinate_name(const std::string& tensor, const std::string& axis) {
    return tensor.substr(0, tensor.rfind('/') + 1) + axis;
}

StoredTensors::Metadata StoredTensors::Metadata::of(const TensorInfo& info) {
    return {info.dims.value_or(std::vector<std::string>()),
            info.attrs == "{}" ? nullptr : std::make_shared<const std::string>(info.attrs)};
}

StoredTensors::Entry& StoredTensors::look_up(const std::string& name) {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
    Entry fresh;
    try {
        if (std::optional<TensorInfo> info = catalog_->find(name)) {
            fresh.type = info->type;
            fresh.metadata = Metadata::of(*info);
            fresh.commit = info->commit;
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::forbidden) throw;
        fresh.refusal = error;
    }
    return entries_.emplace(name, std::move(fresh)).first->second;
}

StoredTensors::Entry& StoredTensors::entry(const std::string& name) {
    Entry& found = look_up(name);
    if (found.refusal) throw Error(*found.refusal);
    return found;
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

const StoredTensors::PastState& StoredTensors::past_state(const std::string& name,
                                                          const When& when) {
    std::map<Moment, PastState>& past = entry(name).past;
    if (const auto known = past.find(moment_of(when)); known != past.end()) return known->second;
    const Expr value = leaf(catalog_->read(name, when));
    const TensorInfo info = catalog_->info(name, when);
    const When common = when.version ? When{.commit = info.commit} : when;
    return past.emplace(moment_of(when), PastState{value, Metadata::of(info), common})
        .first->second;
}

Value StoredTensors::load(const std::string& name, const When& when) {
    const bool is_now = moment_of(when) == Moment{};
    const PastState* past = is_now ? nullptr : &past_state(name, when);
    const Expr x = is_now ? read(name) : past->value;
    const auto& [dims, attrs] = is_now ? entry(name).metadata : past->metadata;
    Value result = x;
    if (dims.empty() && attrs == nullptr) return result;

    Labels labels{.axes = std::vector<AxisLabel>(x.rank()), .attrs = attrs};
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (dims[axis].empty()) continue;
        const std::string vector = coordinate_name(name, dims[axis]);
        const CoordinateSource source = coordinate_source(vector, is_now ? when : past->when);
        labels.axes[axis] = {dims[axis], stored_coordinate(source, vector, x.shape()[axis])};
    }
    result.set_labels(std::make_shared<const Labels>(std::move(labels)));
    return result;
}

CoordinateSource StoredTensors::coordinate_source(const std::string& name, const When& when) {
    CoordinateSource::weak_type& known = sources_[name][moment_of(when)];
    if (CoordinateSource source = known.lock()) return source;
    // A failure is remembered too: it is reported only if the coordinate is used.
    auto open = [this, name, when, is_open = false, vector = std::optional<Expr>(),
                 failure = std::optional<Error>()]() mutable {
        try {
            if (!std::exchange(is_open, true)) vector = read_if_stored(name, when);
        } catch (const Error& error) {
            failure = error;
        }
        if (failure) throw Error(*failure);
        return vector;
    };
    auto source = std::make_shared<CoordinateSource::element_type>(std::move(open));
    known = source;
    return source;
}

std::optional<Expr> StoredTensors::read_if_stored(const std::string& name, const When& when) {
    if (moment_of(when) != Moment{}) {
        try {
            return past_state(name, when).value;
        } catch (const Error& error) {
            if (error.code() != ErrorCode::not_found) throw;
            return std::nullopt;
        }
    }
    if (!contains(name)) return std::nullopt;
    // The program has not named it, and so may still use its name for a local.
    const bool was_used = entry(name).was_used;
    Expr vector = read(name);
    entry(name).was_used = was_used;
    return vector;
}

void StoredTensors::open_coordinates(const std::string& name) {
    auto sources = sources_.extract(name);
    if (!sources) return;
    for (const auto& [moment, known] : sources.mapped()) {
        try {
            if (const CoordinateSource source = known.lock()) (*source)();
        } catch (const Error& /*remembered*/) {
            continue;
        }
    }
}

void StoredTensors::open_coordinates() {
    while (!sources_.empty()) open_coordinates(std::string(sources_.begin()->first));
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
        for (const auto& state : one->second.past) result.push_back(state.second.value);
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
    if (!written.type) written.metadata = {};
    ++writes_;
}

void StoredTensors::note_write(const TensorInfo& info, std::optional<Expr> value) {
    note_write(info.name, info.type, std::move(value));
    entries_[info.name].metadata = Metadata::of(info);
}

TensorInfo StoredTensors::save(const std::string& name, const Expr& values,
                               const PutOptions& options) {
    validate_addressable_name(name);
    open_coordinates(name);
    TensorInfo info = catalog_->put(name, plan(values), options);
    note_write(info);
    return info;
}

TensorInfo StoredTensors::append(const std::string& name, const Expr& rows,
                                 const PutOptions& options) {
    validate_addressable_name(name);
    open_coordinates(name);
    TensorInfo info = catalog_->append(name, plan(rows), options);
    note_write(info);
    return info;
}

void StoredTensors::write(const std::string& name, const RegionWrite& write, WriteOp op) {
    open_coordinates(name);
    catalog_->write(name, write.region, plan(write.values), op);
    note_write(name, type(name));
}

void StoredTensors::scatter(const std::string& name,
                            const std::vector<AdvancedSubscript>& subscripts, const Expr& values) {
    open_coordinates(name);
    scatter_into(*catalog_, name, read(name), subscripts, values);
    note_write(name, type(name));
}

TensorInfo StoredTensors::rechunk(const std::string& name, const PutOptions& options) {
    existing(name);
    TensorInfo info = catalog_->rechunk(name, options);
    note_write(info);
    return info;
}

void StoredTensors::rename(const std::string& from, const std::string& to) {
    const Entry moved = existing(from);
    validate_addressable_name(to);
    open_coordinates(from);
    open_coordinates(to);
    catalog_->rename(from, to);
    note_write(from, std::nullopt);
    note_write(to, moved.type, moved.value);
    entries_[to].metadata = moved.metadata;
}

void StoredTensors::drop(const std::string& name, bool force) {
    existing(name);
    open_coordinates(name);
    catalog_->drop(name, force);
    note_write(name, std::nullopt);
}

}  // namespace eindb::language
