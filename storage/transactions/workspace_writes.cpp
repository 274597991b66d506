// Making new versions of tensors.

#include <algorithm>
#include <utility>

#include "core/exec/dense/mapped.h"
#include "core/exec/scratch.h"
#include "storage/transactions/attrs.h"
#include "storage/transactions/workspace.h"
#include "storage/values/append.h"
#include "storage/values/dense_write.h"
#include "storage/values/element_write.h"
#include "storage/values/sparse_write.h"

namespace eindb::storage {
namespace {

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
    check_layout(type);
    if (is_time(type.dtype) && unit_of(type.dtype) == TimeUnit::generic) {
        fail(ErrorCode::type_error, "a stored time needs a unit, as in {}[s]",
             to_string(type.dtype));
    }
    if (type.layout == Layout::dense) byte_count(type.dtype, type.shape);
}

void check_chunks(std::string_view name, const TensorType& type, const PutOptions& options) {
    if (!options.chunks || *options.chunks == Chunking()) return;
    if (type.layout == Layout::sparse)
        fail(ErrorCode::bad_request, "'{}' is sparse, and only dense tensors take chunks", name);
    options.chunks->check(type.dtype, type.shape);
}

/// Whether the old tiles suit the new tensor about as well as any, so that blocks can be shared.
bool keeps_tiles(const Version& old, const Version& next) {
    const Chunking& chunks = next.packing.chunks;
    if (chunks == Chunking() || chunks != old.packing.chunks || next.type.shape.empty())
        return false;
    TensorType resized = old.type;
    if (chunks.kind == Chunking::Kind::automatic && !resized.shape.empty()) {
        const Index rows = next.type.shape[0];
        if (rows / 2 <= resized.shape[0] && resized.shape[0] / 2 <= rows) resized.shape[0] = rows;
    }
    return resized == next.type;
}

void check_values(const WorkingState& state, const Region& region, const Tensor& values) {
    ensure(
        same_dtype(values.dtype(), state.version->type.dtype) && values.shape() == shape_of(region),
        "values have the stored dtype and the region's shape");
}

void adopt(WorkingState& state, const Content& content) {
    state.redescribe().packing = content.packing;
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

WorkingState Workspace::replacement(std::string_view name, const WorkingState& old,
                                    const TensorType& type, const PutOptions& options, Rows rows) {
    check_storable(type);
    check_chunks(name, type, options);
    WorkingState state = old;
    if (!old)
        state.version = std::make_shared<const Version>(Version{.tensor = store_.blobs.new_id()});
    Version& version = state.redescribe();
    if (version.type.shape.size() != type.shape.size()) version.dims.reset();
    version.generation = store_.blobs.new_id();
    version.type = type;
    if (options.dims) version.dims = options.dims->empty() ? std::nullopt : options.dims;
    check_dims(name, version);
    set_chain(name, version, options.chain);
    if (version.attrs.find("\"columns\"") != std::string::npos && !is_document(name)) {
        version.attrs = patched_attrs(version.attrs, R"({"columns":null})");
    }
    if (options.attrs) version.attrs = replaced_attrs(version.attrs, *options.attrs);
    version.packing = Packing::of(type, version.packing.under(options), rows);
    state.table = SlotTable();
    return state;
}

TensorInfo Workspace::revise(std::string_view name, const WorkingState& old, Revision revision,
                             Chain new_chain) {
    validate_name(name);
    WorkingState state = old;
    if (const std::optional<Content>& content = revision.content) {
        if (!revision.continues)
            state = replacement(name, old, content->type,
                                {.chain = old ? old.version->chain : new_chain});
        adopt(state, *content);
        state.redescribe().type = content->type;
    }
    Version& version = state.redescribe();
    version.attrs = std::move(revision.attrs);
    version.dims = std::move(revision.dims);
    return set_and_report(name, std::move(state));
}

TensorPtr Workspace::source_of(const TensorPtr& values) {
    TensorPtr source = untracked(values);
    const StoredTensor* stored = StoredTensor::behind(*source, store_.blobs);
    if (stored != nullptr && stored->pins()) context_->pins()->add_all(*stored->pins());
    return source;
}

Predecessor Workspace::predecessor_in(const WorkingState& old,
                                      std::shared_ptr<const void> keeper) const {
    try {
        return old ? Predecessor(old.content(store_.blobs), std::move(keeper)) : Predecessor();
    } catch (const Corruption&) {
        // Replacing a damaged tensor is how it is mended.
        return {};
    }
}

std::shared_ptr<Stager> Workspace::stager_for(std::string_view name, const PutOptions& options,
                                              UploadKind kind) {
    rights_.require_write(name);
    store_.committer.ensure_writable();
    const WorkingState old = view_.find(name);
    if (!old) return std::make_shared<BlobStager>(store_.blobs, options);
    const Packing& packing = old.version->packing;
    if (kind == UploadKind::part) {
        // Only the write knows which blocks a part replaces, and so could store it as differences.
        if (old.version->chain == Chain::block && !old.version->is_sparse())
            return {std::shared_ptr<void>(), &scratch()};
        return std::make_shared<BlobStager>(store_.blobs, packing.under({}));
    }
    PutOptions settings = packing.under(options);
    settings.chain = old.version->chain;
    return std::make_shared<BlobStager>(store_.blobs, settings,
                                        predecessor_in(old, keeper_of(old)));
}

void Workspace::fill(std::string_view name, WorkingState& state, const TensorPtr& values,
                     const Predecessor& predecessor, Reuse reuse) {
    const Content target = state.content(store_.blobs);
    const Region all = whole(values->shape());
    state.table = with_tensor_name(name, [&] {
        return target.is_sparse()
                   ? write_pages(store_.blobs, target, all, sparse_view(values), WriteOp::set,
                                 predecessor)
                   : fill_blocks(store_.blobs, target, all, dense_view(values), predecessor, reuse);
    });
}

TensorInfo Workspace::put(std::string_view name, const TensorPtr& values,
                          const PutOptions& options) {
    require_write_access(name);
    validate_name(name);
    const WorkingState old = look_up(name);
    TensorPtr source = source_of(values);
    // An operation gives strings room for the longest that it could make.
    if (is_string(source->dtype()) && !source->is_materialized()) {
        source = dense::with_width(source, dense::narrowest_dtype(source));
    }
    const StoredTensor* stored = StoredTensor::behind(*source, store_.blobs);
    const std::optional<Content> copied =
        stored != nullptr ? std::optional(stored->content()) : std::nullopt;

    WorkingState state = replacement(name, old, source->type(),
                                     copied && !old ? copied->packing.under(options) : options);
    if (old && keeps_tiles(*old.version, *state.version))
        state.redescribe().packing.cell = old.version->packing.cell;
    if (copied && copied->packing.has_settings_of(state.version->packing)) {
        adopt(state, *copied);
    } else {
        fill(name, state, source, predecessor_in(old, nullptr), Reuse::aligned_blocks);
    }
    return set_and_report(name, std::move(state));
}

TensorInfo Workspace::rewrite(std::string_view name, DType dtype, const PutOptions& options,
                              Rows rows) {
    const WorkingState old = existing(name);
    const TensorPtr values = dense::with_width(source_of(read(name, {})), dtype);
    WorkingState state = replacement(name, old, values->type(), options, rows);
    state.redescribe().attrs = old.version->attrs;
    fill(name, state, values, {}, Reuse::nothing);
    return set_and_report(name, std::move(state));
}

TensorInfo Workspace::rechunk(std::string_view name, const PutOptions& options) {
    require_write_access(name);
    return rewrite(name, existing(name).version->type.dtype, options, Rows::fixed);
}

void Workspace::make_room(std::string_view name, const TensorPtr& values, Rows rows) {
    const WorkingState state = is_string(values->dtype()) ? find_tensor(name) : WorkingState();
    if (!state) return;
    const DType stored = state.version->type.dtype;
    if (!is_string(stored) || values->dtype() <= stored) return;
    const DType needed = dense::narrowest_dtype(values);
    if (needed > stored) rewrite(name, needed, {}, rows);
}

TensorInfo Workspace::create_zeros(std::string_view name, const TensorType& type,
                                   const PutOptions& options) {
    require_write_access(name);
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
    require_write_access(name);
    if (op == WriteOp::add) require_numeric(values->dtype());
    make_room(name, values, Rows::fixed);
    WorkingState state = existing(name);
    if (is_shared(state)) context_->note_write(state.version->generation, region);
    check_values(state, region, *values);
    state.table = with_tensor_name(name, [&] {
        const Content target = state.content(store_.blobs);
        const TensorPtr source = dense::with_width(source_of(values), target.type.dtype);
        return target.is_sparse()
                   ? write_pages(store_.blobs, target, region, sparse_view(source), op)
                   : write_blocks(store_.blobs, target, region, dense_view(source), op);
    });
    state.written = true;
    set(name, std::move(state));
}

void Workspace::write_entries(std::string_view name, EntryCursor& entries, WriteOp op) {
    require_write_access(name);
    WorkingState state = existing(name);
    const DType dtype = state.version->type.dtype;
    if (op == WriteOp::add || is_string(dtype)) require_numeric(dtype);
    TrackedEntries noted(entries, *context_, state.version->generation);
    EntryCursor& source = is_shared(state) ? noted : entries;
    state.table = with_tensor_name(name, [&] {
        const Content target = state.content(store_.blobs);
        return target.is_sparse() ? write_page_entries(store_.blobs, target, source, op)
                                  : write_elements(store_.blobs, target, source, op);
    });
    state.written = true;
    set(name, std::move(state));
}

TensorInfo Workspace::append(std::string_view name, const TensorPtr& rows,
                             const PutOptions& options) {
    require_write_access(name);
    make_room(name, rows, Rows::growing);
    WorkingState state = find_tensor(name);
    if (!state && (rows->rank() == 0 || options.chunks.value_or(Chunking()) == Chunking()))
        return put(name, rows, options);
    if (!state) {
        validate_name(name);
        state = replacement(name, {}, rows->type(), options, Rows::growing);
        state.redescribe().type.shape[0] = 0;
    }
    const Content before = with_tensor_name(name, [&] { return state.content(store_.blobs); });

    Version& version = state.redescribe();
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
    check_values(state, region, *rows);
    with_tensor_name(name, [&] {
        const TensorPtr source = dense::with_width(source_of(rows), before.type.dtype);
        if (!before.is_sparse())
            return adopt(state, append_blocks(store_.blobs, before, dense_view(source)));
        state.table = write_pages(store_.blobs, Content::of(version, before.table), region,
                                  sparse_view(source), WriteOp::set);
    });
    return set_and_report(name, std::move(state));
}

TensorInfo Workspace::update_info(std::string_view name, const InfoPatch& patch) {
    require_write_access(name);
    WorkingState state = existing(name);
    Version& version = state.redescribe();
    set_chain(name, version, patch.chain);
    if (patch.attrs) version.attrs = patched_attrs(version.attrs, *patch.attrs);
    if (patch.dims) version.dims = *patch.dims;
    check_dims(name, version);
    return set_and_report(name, std::move(state));
}

}  // namespace eindb::storage
