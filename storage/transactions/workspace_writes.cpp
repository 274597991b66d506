#include <algorithm>
#include <utility>

#include "storage/transactions/attrs.h"
#include "storage/transactions/workspace.h"
#include "storage/values/dense_write.h"
#include "storage/values/sparse_write.h"

namespace eindb::storage {
namespace {

constexpr std::size_t max_document_key_bytes = 1024;

/// Gives `state` a description of its own, and returns that for the caller to change.
Version& redescribe(WorkingState& state) {
    const auto copy = std::make_shared<Version>(*state.version);
    state.version = copy;
    return *copy;
}

void set_chain(std::string_view name, Version& version, std::optional<Chain> chain) {
    if (version.chain == Chain::block && chain == Chain::sync) {
        fail(ErrorCode::conflict,
             "'{}' has a block chain, which never turns back into sync; prune its history, or copy "
             "it to another name",
             name);
    }
    version.chain = chain.value_or(version.chain);
}

void check_dims(std::string_view name, const Version& version) {
    if (!version.dims || version.dims->size() == version.type.shape.size()) return;
    fail(ErrorCode::bad_request, "dims has {} names, but '{}' has {} axes", version.dims->size(),
         name, version.type.shape.size());
}

void check_storable(const TensorType& type) {
    validate_shape(type.shape);
    if (type.layout == Layout::dense) byte_count(type.dtype, type.shape);
}

void adopt(WorkingState& state, const Content& content) {
    redescribe(state).cell = content.cell;
    state.table = content.table;
}

/// Passes entries on, telling a transaction which elements they touch.
class TrackedEntries final : public EntryCursor {
public:
    TrackedEntries(EntryCursor& source, TransactionContext& context, std::uint64_t generation)
        : source_(source), context_(context), generation_(generation) {}

    std::optional<Entries> next() override {
        std::optional<Entries> batch = source_.next();
        if (batch) context_.note_write(generation_, *batch);
        return batch;
    }

private:
    EntryCursor& source_;
    TransactionContext& context_;
    std::uint64_t generation_;
};

}  // namespace

void Workspace::require_write_access() const {
    if (permission_ == Permission::read_only)
        fail(ErrorCode::forbidden, "this request may only read");
}

void Workspace::set(std::string_view name, WorkingState state) {
    if (!changed_.contains(name)) changed_.emplace(name);
    WorkingStates change;
    change.emplace(name, std::move(state));
    view_.change(change);
}

TensorInfo Workspace::set_and_report(std::string_view name, WorkingState state) {
    // A request in an open transaction is never promised the number that its version will get.
    if (!context_->is_nested()) context_->depend_on_version(name);
    state.written = true;
    TensorInfo info = state.info(name);
    set(name, std::move(state));
    return info;
}

WorkingState Workspace::replacement(std::string_view name, const WorkingState& old,
                                    const TensorType& type, const PutOptions& options) {
    check_storable(type);
    WorkingState state = old;
    if (!old)
        state.version = std::make_shared<const Version>(Version{.tensor = store_.blobs.new_id()});
    Version& version = redescribe(state);
    if (version.type.shape.size() != type.shape.size()) version.dims.reset();
    version.generation = store_.blobs.new_id();
    version.type = type;
    set_chain(name, version, options.chain);
    if (version.attrs.find("\"columns\"") != std::string::npos &&
        !name.starts_with(document_mark)) {
        version.attrs = patched_attrs(version.attrs, R"({"columns":null})");
    }
    if (options.attrs) version.attrs = replaced_attrs(version.attrs, *options.attrs);
    adopt(state, Content::zeros(type));
    return state;
}

SlotTable Workspace::written_values(std::string_view name, const WorkingState& state,
                                    const Region& region, const TensorPtr& values, WriteOp op,
                                    RegionAge age) {
    ensure(values->dtype() == state.version->type.dtype && values->shape() == shape_of(region),
           "values have the stored dtype and the region's shape");
    return with_tensor_name(name, [&] {
        const Content target = state.content(store_.blobs);
        const TensorPtr source = untracked(values);
        return target.is_sparse()
                   ? write_pages(store_.blobs, target, region, sparse_view(source), op)
                   : write_blocks(store_.blobs, target, region, dense_view(source), op, age);
    });
}

TensorInfo Workspace::put(std::string_view name, const TensorPtr& values,
                          const PutOptions& options) {
    require_write_access();
    validate_name(name);
    WorkingState state = replacement(name, look_up(name), values->type(), options);
    const TensorPtr source = untracked(values);
    if (const StoredTensor* stored = StoredTensor::behind(*source, store_.blobs)) {
        adopt(state, stored->content());
    } else {
        state.table = written_values(name, state, whole(source->shape()), source, WriteOp::set,
                                     RegionAge::fresh);
    }
    return set_and_report(name, std::move(state));
}

TensorInfo Workspace::create_zeros(std::string_view name, const TensorType& type,
                                   const PutOptions& options) {
    require_write_access();
    validate_name(name);
    if (look_up(name)) {
        fail(ErrorCode::conflict,
             "'{}' exists, and creating zeros never replaces; delete it first, or send values",
             name);
    }
    return set_and_report(name, replacement(name, {}, type, options));
}

void Workspace::write(std::string_view name, const Region& region, const TensorPtr& values,
                      WriteOp op) {
    require_write_access();
    WorkingState state = existing(name);
    if (is_shared(state)) context_->note_write(state.version->generation, region);
    state.table = written_values(name, state, region, values, op, RegionAge::existing);
    state.written = true;
    set(name, std::move(state));
}

void Workspace::write_entries(std::string_view name, EntryCursor& entries, WriteOp op) {
    require_write_access();
    WorkingState state = existing(name);
    TrackedEntries noted(entries, *context_, state.version->generation);
    EntryCursor& source = is_shared(state) ? noted : entries;
    const auto write_any = state.version->is_sparse() ? write_page_entries : write_elements;
    state.table = with_tensor_name(
        name, [&] { return write_any(store_.blobs, state.content(store_.blobs), source, op); });
    state.written = true;
    set(name, std::move(state));
}

TensorInfo Workspace::append(std::string_view name, const TensorPtr& rows,
                             const PutOptions& options) {
    require_write_access();
    WorkingState state = find_tensor(name);
    if (!state) return put(name, rows, options);

    Version& version = redescribe(state);
    set_chain(name, version, options.chain);
    Shape& shape = version.type.shape;
    if (shape.empty() || rows->rank() != shape.size() ||
        !std::equal(shape.begin() + 1, shape.end(), rows->shape().begin() + 1)) {
        fail(ErrorCode::shape_mismatch, "cannot append {} to '{}', which has shape {}",
             to_string(rows->shape()), name, to_string(shape));
    }
    Region region = whole(rows->shape());
    region[0].start = shape[0];
    shape[0] = checked_add(shape[0], rows->shape()[0]);
    check_storable(version.type);
    state.table = written_values(name, state, region, rows, WriteOp::set, RegionAge::fresh);
    return set_and_report(name, std::move(state));
}

void Workspace::rename(std::string_view from, std::string_view to) {
    require_write_access();
    WorkingState state = existing(from);
    validate_name(to);
    if (look_up(to))
        fail(ErrorCode::conflict, "cannot rename '{}' to '{}', which exists", from, to);
    state.renamed = true;
    set(from, {});
    set(to, std::move(state));
}

void Workspace::drop(std::string_view name, bool force) {
    require_write_access();
    if (existing(name).version->chain == Chain::block && !force) {
        fail(ErrorCode::conflict,
             "'{}' has a block chain; deleting it and its history needs force=true", name);
    }
    set(name, {});
}

TensorInfo Workspace::update_info(std::string_view name, const InfoPatch& patch) {
    require_write_access();
    WorkingState state = existing(name);
    Version& version = redescribe(state);
    set_chain(name, version, patch.chain);
    if (patch.attrs) version.attrs = patched_attrs(version.attrs, *patch.attrs);
    if (patch.dims) version.dims = *patch.dims;
    check_dims(name, version);
    return set_and_report(name, std::move(state));
}

void Workspace::prune(std::string_view name, std::uint64_t before) {
    require_write_access();
    WorkingState state = existing(name);
    if (before > state.number()) context_->depend_on_version(name);
    state.prune_before = std::max(state.prune_before, std::min(before, state.number()));
    set(name, std::move(state));
}

std::vector<TensorInfo> Workspace::revert(std::string_view prefix, const When& when) {
    require_write_access();
    const std::uint64_t commit = pinned_commit(when);
    WorkingStates past;
    if (!prefix.starts_with(document_mark)) {
        for (const std::string& name : View(store_, commit, false).names(prefix)) {
            past.emplace(name, state_at(name, {.commit = commit}));
        }
    }

    std::vector<TensorInfo> reverted;
    for (const auto& item : past) {
        const std::string& name = item.first;
        const Version& old = *item.second.version;
        const WorkingState current = look_up(name);
        WorkingState state = replacement(name, current, old.type, {});
        adopt(state, with_tensor_name(name, [&] { return item.second.content(store_.blobs); }));
        Version& version = redescribe(state);
        version.attrs = old.attrs;
        version.dims = old.dims;
        if (!current) version.chain = old.chain;
        reverted.push_back(set_and_report(name, std::move(state)));
    }
    return reverted;
}

void Workspace::put_document(std::string_view key, std::optional<std::string_view> text) {
    require_write_access();
    if (key.size() > max_document_key_bytes || key.find('\0') != std::string_view::npos) {
        fail(ErrorCode::bad_request, "a document's key must be at most {} bytes, none of them 0",
             max_document_key_bytes);
    }
    if (text && text->size() > max_attrs_bytes) {
        fail(ErrorCode::too_large, "the document '{}' has {} bytes, and the limit is {}", key,
             text->size(), max_attrs_bytes);
    }
    const std::string name = document_mark + std::string(key);
    const WorkingState old = look_up(name);
    if (!text) {
        if (old) set(name, {});
        return;
    }
    WorkingState state = replacement(name, old, {DType::uint8, {0}, Layout::dense}, {});
    redescribe(state).attrs = *text;
    state.written = true;
    set(name, std::move(state));
}

}  // namespace eindb::storage
