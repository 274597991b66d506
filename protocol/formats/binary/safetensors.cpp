#include "protocol/formats/binary/safetensors.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "protocol/formats/binary/bundle.h"
#include "protocol/formats/binary/descriptions.h"
#include "protocol/formats/binary/float8.h"
#include "protocol/formats/binary/raw.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/json/outline.h"
#include "protocol/formats/json/syntax.h"

namespace eindb {
namespace {

constexpr std::size_t length_bytes = 8;
constexpr std::uint64_t longest_safetensors_header = 100'000'000;
/// As attrs, this removes what an earlier file left.
constexpr const char* no_metadata = R"({"__metadata__":null})";

/// In the order of `all_dtypes`. The format has no complex128.
constexpr std::array<std::string_view, all_dtypes.size()> safetensors_dtypes{
    "BOOL", "I8",  "I16",  "I32", "I64", "U8",  "U16", "U32",
    "U64",  "F16", "BF16", "F32", "F64", "C64", ""};

/// Where a tensor lies among the bytes after the header.
struct Placement {
    std::string name;
    std::string dtype;  ///< As the file names it.
    Shape shape;
    Index begin;
    Index end;
};

/// The dtype whose elements are laid out as those of `name` are, if there is one.
std::optional<DType> stored_dtype(std::string_view name) {
    if (float8_values(name) != nullptr) return DType::uint8;
    const auto* const known = std::ranges::find(safetensors_dtypes, name);
    if (known == safetensors_dtypes.end()) return std::nullopt;
    return all_dtypes[known - safetensors_dtypes.begin()];
}

Placement parse_placement(const std::string& name, std::string_view object) {
    std::string dtype;
    std::optional<Shape> shape;
    Shape offsets;
    if (object.starts_with('{')) {
        json::for_each_member(object, [&](const std::string& key, std::string_view value) {
            if (key == "dtype") dtype = json::string_value(value, "\"dtype\"");
            if (key == "shape") shape = json::shape_value(value, "\"shape\"");
            if (key == "data_offsets") offsets = json::shape_value(value, "\"data_offsets\"");
        });
    }
    if (dtype.empty() || !shape || offsets.size() != 2) {
        fail(ErrorCode::bad_request, "{} needs a dtype, a shape and two data_offsets",
             excerpt(name));
    }
    // An unknown dtype is refused only if its tensor is asked for.
    const std::optional<DType> known = stored_dtype(dtype);
    if (known ? try_byte_count(*known, *shape) != offsets[1] - offsets[0]
              : offsets[1] < offsets[0]) {
        fail(ErrorCode::bad_request, "{} is {} of shape {}, which does not fit its data_offsets {}",
             excerpt(name), excerpt(dtype), to_string(*shape), to_string(offsets));
    }
    return {name, dtype, *shape, offsets[0], offsets[1]};
}

class SafetensorsBundle final : public Bundle {
public:
    explicit SafetensorsBundle(Input& input) : input_(&input) {
        constexpr std::string_view what = "the safetensors header";
        const std::uint64_t length = from_little_endian(input.take_exactly(length_bytes, what));
        if (length > longest_safetensors_header || input.peek(1) != "{") {
            fail(ErrorCode::bad_request, "this is not a safetensors file, or it is cut short");
        }
        // Memory is claimed only as the header arrives, whatever length it claims.
        Reservation room;
        for (std::size_t size = 1U << 20U; size < length && input.peek(size).size() == size;
             size *= 2) {
            room.resize(4 * size, what);
        }
        parse_header(input.take_exactly(length, what));
        order_placements();
    }

    const std::vector<std::string>& names() const override { return names_; }
    const std::string& attrs() const { return attrs_; }
    const std::optional<std::string>& descriptions() const { return descriptions_; }

    Expr read(std::size_t index, const DecodeOptions& options, Stager& stager) override {
        const Placement& tensor = placements_[index];
        skip_to(tensor.begin);
        position_ = tensor.end;
        if (const Float8Values* values = float8_values(tensor.dtype)) {
            return read_float8(*input_, *values, tensor.shape,
                               stager_for({DType::float32, tensor.shape}, options, stager));
        }
        const std::optional<DType> dtype = stored_dtype(tensor.dtype);
        if (!dtype) {
            fail(ErrorCode::type_error,
                 "the dtype {} is not supported; the file's other tensors can be PUT with member=",
                 excerpt(tensor.dtype));
        }
        return read_elements(*input_, *dtype, tensor.shape, ByteOrder::little,
                             stager_for({*dtype, tensor.shape}, options, stager),
                             "the safetensors file");
    }

    void finish() {
        if (!placements_.empty()) skip_to(placements_.back().end);
        expect_end(*input_, "the last tensor of the safetensors file");
    }

private:
    void parse_header(std::string_view text) {
        const std::string_view header = json::any_value(text.data(), end_of(text));
        const char* rest = json::skip_space(end_of(header), end_of(text));
        if (rest != end_of(text)) json::unexpected(rest, end_of(text), "the end of the header");
        json::for_each_member(header, [&](const std::string& name, std::string_view value) {
            if (name == metadata_key) return parse_metadata(value);
            placements_.push_back(parse_placement(name, value));
            if (placements_.size() > max_members) {
                fail(ErrorCode::too_large, "the file holds more than {} tensors", max_members);
            }
        });
    }

    void parse_metadata(std::string_view object) {
        if (object == "null") return;
        if (!object.starts_with('{'))
            fail(ErrorCode::bad_request, "{} must be an object", metadata_key);
        std::string others;
        json::for_each_member(object, [&](const std::string& key, std::string_view value) {
            std::string text =
                json::string_value(value, fmt::format("{} in {}", excerpt(key), metadata_key));
            if (key == descriptions_key) {
                descriptions_ = std::move(text);
            } else {
                others +=
                    fmt::format("{}{}:{}", others.empty() ? "" : ",", json_string(key), value);
            }
        });
        if (!others.empty() || !descriptions_)
            attrs_ = fmt::format(R"({{"{}":{{{}}}}})", metadata_key, others);
    }

    void order_placements() {
        std::ranges::sort(placements_, [](const Placement& a, const Placement& b) {
            return std::tie(a.begin, a.end, a.name) < std::tie(b.begin, b.end, b.name);
        });
        Index covered = 0;
        for (const Placement& tensor : placements_) {
            if (tensor.begin != covered) {
                fail(ErrorCode::bad_request,
                     "{} starts at byte {}, but the data before it ends at {}",
                     excerpt(tensor.name), tensor.begin, covered);
            }
            covered = tensor.end;
            names_.push_back(tensor.name);
        }
    }

    void skip_to(Index position) {
        while (position_ < position) {
            const std::string_view skipped = input_->take(position - position_);
            if (skipped.empty()) fail(ErrorCode::bad_request, "the safetensors file is cut short");
            position_ += std::ssize(skipped);
        }
    }

    Input* input_;
    std::vector<Placement> placements_;
    std::vector<std::string> names_;
    std::string attrs_ = no_metadata;
    std::optional<std::string> descriptions_;
    Index position_ = 0;
};

/// The members' descriptions, and the union of their metadata, where a key's first value counts.
nlohmann::json gathered_metadata(const std::vector<NamedTensor>& members) {
    nlohmann::json all = nlohmann::json::object();
    for (const NamedTensor& member : members) {
        const nlohmann::json attrs = nlohmann::json::parse(member.attrs.value_or("{}"));
        const auto own = attrs.find(metadata_key);
        if (own == attrs.end() || !own->is_object()) continue;
        for (const auto& item : own->items()) {
            all.emplace(item.key(), item.value().is_string() ? item.value()
                                                             : nlohmann::json(item.value().dump()));
        }
    }
    all.erase(descriptions_key);
    const std::string descriptions =
        descriptions_of(members, safetensors_description_bytes).value_or("");
    if (!descriptions.empty()) all[descriptions_key] = descriptions;
    return all;
}

std::string placement_json(const OutgoingArray& part, Index begin, Index end) {
    const std::string_view dtype =
        is_numeric(part.dtype) ? safetensors_dtypes[static_cast<std::size_t>(part.dtype)] : "";
    if (dtype.empty()) {
        fail(ErrorCode::type_error, "safetensors cannot hold {}, the dtype of {}; ask for npz",
             to_string(part.dtype), excerpt(part.name));
    }
    if (part.name == metadata_key)
        fail(ErrorCode::bad_request, "safetensors reserves the name {}", metadata_key);
    return fmt::format(R"({}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                       json_string(part.name), dtype, json_indices(part.shape), begin, end);
}

}  // namespace

bool is_safetensors(std::string_view head) {
    return head.size() > length_bytes && head[length_bytes] == '{' &&
           from_little_endian(head.substr(0, length_bytes)) <= longest_safetensors_header;
}

Upload read_safetensors(Input& input, const DecodeOptions& options, Stager& stager) {
    SafetensorsBundle bundle(input);
    Upload upload = read_member(bundle, options, stager);
    bundle.finish();
    upload.attrs = bundle.attrs();
    return upload;
}

Archive read_safetensors_members(Input& input, const TableOptions& /*options*/, Stager& stager) {
    SafetensorsBundle bundle(input);
    std::vector<NamedTensor> members = read_members(bundle, stager);
    bundle.finish();
    // Long metadata is not repeated on every tensor of a large checkpoint.
    constexpr std::size_t most_repeated = 16U << 20U;
    const std::size_t copies =
        bundle.attrs().size() * members.size() > most_repeated ? 1 : members.size();
    for (std::size_t i = 0; i < members.size(); ++i)
        members[i].attrs = i < copies ? bundle.attrs() : no_metadata;
    if (bundle.descriptions()) apply_descriptions(*bundle.descriptions(), members);
    return {std::move(members)};
}

StreamPtr write_safetensors(const Value& value, const EncodeOptions& options) {
    const auto* x = value.get<Expr>();
    return write_safetensors_members(x != nullptr ? std::vector<NamedTensor>{{options.name, *x}}
                                                  : members_of(value));
}

StreamPtr write_safetensors_members(std::vector<NamedTensor> members) {
    const nlohmann::json metadata = gathered_metadata(members);
    std::vector<OutgoingArray> parts = member_parts(std::exchange(members, {}));
    // With the widest elements first, every tensor is aligned for readers that map the file.
    std::ranges::sort(parts, [](const OutgoingArray& a, const OutgoingArray& b) {
        return item_size(a.dtype) != item_size(b.dtype) ? item_size(a.dtype) > item_size(b.dtype)
                                                        : a.name < b.name;
    });

    std::string header = "{";
    if (!metadata.empty()) header += fmt::format(R"("{}":{})", metadata_key, metadata.dump());
    std::vector<StreamPtr> data;
    Index offset = 0;
    for (OutgoingArray& part : parts) {
        const Index end = checked_add(offset, byte_count(part.dtype, part.shape));
        header +=
            (header.size() > 1 ? "," : "") + placement_json(part, std::exchange(offset, end), end);
        data.push_back(std::move(part.bytes));
    }
    header += '}';
    header.append((length_bytes - header.size() % length_bytes) % length_bytes, ' ');
    return with_prefix(to_little_endian(header.size(), length_bytes) + header,
                       join_streams(std::move(data)));
}

}  // namespace eindb
