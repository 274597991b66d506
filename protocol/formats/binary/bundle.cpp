#include "protocol/formats/binary/bundle.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/exec/scratch.h"
#include "core/exec/sparse/operations.h"
#include "core/plan/plan.h"
#include "protocol/formats/binary/raw.h"
#include "protocol/formats/binary/sparse_arrays.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"

namespace eindb {
namespace {

constexpr std::string_view sparse_infix = ".sparse.";
constexpr std::array<const char*, 3> sparse_fields{"shape", "coords", "data"};

/// The tensor that an array belongs to, and if that is sparse, as which field.
struct ArrayRole {
    std::string tensor;
    std::string field{};
};

std::vector<ArrayRole> roles_of(const std::vector<std::string>& names) {
    std::set<std::string> present;
    for (const std::string& name : names) {
        if (!present.insert(name).second) {
            fail(ErrorCode::bad_request, "the file holds {} twice", excerpt(name));
        }
    }
    std::vector<ArrayRole> roles;
    for (const std::string& name : names) {
        ArrayRole& role = roles.emplace_back(ArrayRole{name});
        const std::size_t infix = name.rfind(sparse_infix);
        if (infix == std::string::npos || present.contains(name.substr(0, infix))) continue;
        const std::string prefix = name.substr(0, infix + sparse_infix.size());
        const std::string field = name.substr(prefix.size());
        if (std::ranges::count(sparse_fields, field) > 0 &&
            std::ranges::all_of(sparse_fields,
                                [&](auto each) { return present.contains(prefix + each); })) {
            role = {name.substr(0, infix), field};
        }
    }
    return roles;
}

/// Calls `use(name, upload)` for each tensor, or just for the one named `only`.
template <class Use>
void read_tensors(Bundle& bundle, const std::vector<ArrayRole>& roles, const std::string* only,
                  const DecodeOptions& options, Stager& stager, const Use& use) {
    std::map<std::string, SparseArrays> unfinished;
    for (std::size_t i = 0; i < roles.size(); ++i) {
        const auto& [name, field] = roles[i];
        if (only != nullptr && name != *only) continue;
        try {
            if (field.empty()) {
                use(name, Upload{bundle.read(i, options, stager.for_member(name))});
                continue;
            }
            SparseArrays& arrays = unfinished[name];
            arrays.emplace(field, bundle.read(i, {}, scratch()));
            if (arrays.size() < sparse_fields.size()) continue;
            use(name, assemble_sparse(arrays, "coo", options, stager.for_member(name)));
            unfinished.erase(name);
        } catch (const Error& error) {
            fail(error.code(), "{}: {}", excerpt(name), error.what());
        }
    }
}

/// One column of a sparse tensor's entries, numbered as for `SparseTensor::scan_column`.
class EntryColumn final : public ByteStream {
public:
    EntryColumn(SparsePtr tensor, std::size_t column)
        : tensor_(std::move(tensor)), column_(column), is_values_(column == tensor_->rank()) {}

    Chunks next() override {
        if (tensor_) cursor_ = tensor_->scan_column(column_);
        tensor_.reset();
        const std::optional<Entries> entries = cursor_ ? cursor_->next() : std::nullopt;
        if (!entries) {
            cursor_.reset();
            return {};
        }
        const Array& values = entries->values;
        if (is_values_) return {{{values.data<char>(), values.size_bytes()}, values.owner()}};
        return {{{reinterpret_cast<const char*>(entries->axis(column_)),
                  entries->count() * sizeof(Index)},
                 entries->coordinates.owner()}};
    }

private:
    SparsePtr tensor_;
    std::size_t column_;
    bool is_values_;
    std::unique_ptr<EntryCursor> cursor_;
};

}  // namespace

std::vector<NamedTensor> read_members(Bundle& bundle, Stager& stager) {
    std::vector<NamedTensor> members;
    read_tensors(bundle, roles_of(bundle.names()), nullptr, {}, stager,
                 [&](const std::string& name, const Upload& upload) {
                     members.push_back({name, upload.values});
                 });
    return members;
}

Upload read_member(Bundle& bundle, const DecodeOptions& options, Stager& stager) {
    const std::vector<ArrayRole> roles = roles_of(bundle.names());
    std::set<std::string> names;
    std::string listed;
    for (const ArrayRole& role : roles) {
        constexpr std::size_t most_listed = 8;
        if (!names.insert(role.tensor).second || names.size() > most_listed + 1) continue;
        listed += (listed.empty() ? "" : ", ") +
                  (names.size() > most_listed ? "..." : excerpt(role.tensor));
    }
    if (names.empty()) fail(ErrorCode::bad_request, "the file holds no tensors");
    if (options.member && !names.contains(*options.member)) {
        fail(ErrorCode::bad_request, "the file has no member {}, only {}", excerpt(*options.member),
             listed);
    }
    if (!options.member && names.size() > 1) {
        fail(ErrorCode::bad_request,
             "the file holds {} tensors ({}); choose one with member=, or send it to /v1/import",
             names.size(), listed);
    }
    const std::string name = options.member.value_or(*names.begin());
    std::optional<Upload> found;
    read_tensors(bundle, roles, &name, options, stager,
                 [&](const std::string&, const Upload& upload) { found = upload; });
    return *found;
}

std::vector<OutgoingArray> sparse_parts(const std::string& prefix, const TensorPtr& tensor) {
    const SparsePtr entries = counted_entries(tensor);
    const Index count = sparse::count_entries(*entries);
    const auto rank = static_cast<Index>(tensor->rank());
    std::string extents;
    std::vector<StreamPtr> axes;
    for (std::size_t axis = 0; axis < tensor->rank(); ++axis) {
        extents += to_little_endian(tensor->shape()[axis], sizeof(Index));
        axes.push_back(std::make_unique<EntryColumn>(entries, axis));
    }
    std::vector<OutgoingArray> parts;
    parts.push_back({prefix + "shape", DType::int64, {rank}, text_stream(extents)});
    parts.push_back(
        {prefix + "coords", DType::int64, {rank, count}, join_streams(std::move(axes))});
    parts.push_back({prefix + "data",
                     tensor->dtype(),
                     {count},
                     std::make_unique<EntryColumn>(entries, tensor->rank())});
    return parts;
}

std::vector<OutgoingArray> member_parts(const std::vector<NamedTensor>& members) {
    std::vector<Expr> values;
    values.reserve(members.size());
    for (const NamedTensor& member : members) values.push_back(member.values);
    const std::vector<TensorPtr> tensors = plan(values);

    std::vector<OutgoingArray> parts;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const TensorPtr& tensor = tensors[i];
        if (tensor->is_sparse()) {
            std::ranges::move(sparse_parts(members[i].name + std::string(sparse_infix), tensor),
                              std::back_inserter(parts));
        } else if (is_string(tensor->dtype())) {
            parts.push_back({members[i].name, tensor->dtype(), tensor->shape(), nullptr, tensor});
        } else {
            parts.push_back(
                {members[i].name, tensor->dtype(), tensor->shape(), element_stream(tensor)});
        }
    }
    std::set<std::string_view> names;
    for (const OutgoingArray& part : parts) {
        if (!names.insert(part.name).second) {
            fail(ErrorCode::bad_request, "two arrays would be named {}", excerpt(part.name));
        }
    }
    return parts;
}

std::vector<NamedTensor> members_of(const Value& value) {
    std::vector<NamedTensor> members;
    if (const auto* dict = value.get<Dict>()) {
        for (const auto& [name, item] : *dict->members) members.push_back({name, item.to_tensor()});
    } else if (const auto* list = value.get<List>()) {
        for (const Value& item : *list->items) {
            members.push_back({fmt::format("arr_{}", members.size()), item.to_tensor()});
        }
    } else {
        members.push_back({"arr_0", value.to_tensor()});
    }
    return members;
}

}  // namespace eindb
