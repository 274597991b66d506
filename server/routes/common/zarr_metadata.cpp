#include "server/routes/common/zarr_metadata.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/parse_number.h"
#include "core/base/settings.h"
#include "core/base/time.h"
#include "server/routes/common/json.h"

namespace eindb::server {
namespace {

Json fill_value(DType dtype) {
    if (dtype == DType::boolean) return false;
    if (is_string(dtype)) return "";
    if (is_time(dtype)) return not_a_time;
    return is_complex(dtype) ? Json::array({0, 0}) : Json(0);
}

/// Times and strings are the extensions that zarr-python writes for NumPy's.
Json data_type(DType dtype) {
    if (!is_time(dtype)) return to_string(zarr_dtype(dtype));
    return {{"name", is_datetime(dtype) ? "numpy.datetime64" : "numpy.timedelta64"},
            {"configuration", {{"unit", to_string(unit_of(dtype))}, {"scale_factor", 1}}}};
}

std::string_view codec(DType dtype) {
    return is_string(dtype) ? R"({"name":"vlen-utf8","configuration":{}})"
                            : R"({"name":"bytes","configuration":{"endian":"little"}})";
}

/// xarray needs a name for every axis, and one length for each name within a group.
std::vector<std::string> dimension_names(const TensorInfo& info) {
    if (info.dims) return *info.dims;
    std::vector<std::string> names(info.type.shape.size());
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
        names[axis] = fmt::format("{}_dim_{}", info.name.substr(info.name.rfind('/') + 1), axis);
    }
    return names;
}

constexpr std::size_t encoded_double_bytes = 12;

/// A number, or text that spells one or has its bytes in base64.
std::optional<double> number_in(const nlohmann::json& value) {
    if (value.is_number()) return value.get<double>();
    const auto* text = value.get_ptr<const std::string*>();
    if (text == nullptr) return std::nullopt;
    if (text->size() != encoded_double_bytes || text->find('=') != encoded_double_bytes - 1)
        return parse_number<double>(*text);
    std::array<unsigned char, encoded_double_bytes> bytes{};
    if (EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(text->data()),
                        encoded_double_bytes) < 0)
        return std::nullopt;
    double number = 0;
    std::memcpy(&number, bytes.data(), sizeof number);
    return number;
}

/// xarray wants a floating `_FillValue` as a double in base64, and compares it with the elements,
/// which were rounded to `dtype`. Null if `value` is no number, or too large.
nlohmann::json encoded_double(const nlohmann::json& value, DType dtype) {
    const std::optional<double> number = number_in(value);
    if (!number) return nullptr;
    const double rounded = Scalar::floating(*number).cast(dtype).real();
    if (std::isinf(rounded) && !std::isinf(*number)) return nullptr;
    std::array<unsigned char, encoded_double_bytes + 1> encoded{};
    EVP_EncodeBlock(encoded.data(), reinterpret_cast<const unsigned char*>(&rounded),
                    sizeof(double));
    return std::string(encoded.begin(), encoded.end() - 1);
}

/// Null if no element of that dtype can have this value.
nlohmann::json encoded_fill(const nlohmann::json& value, DType dtype) {
    // NetCDF's attributes are vectors.
    if (value.is_array() && value.size() == 1) return encoded_fill(value[0], dtype);
    if (is_complex(dtype)) {
        const bool is_pair = value.is_array() && value.size() == 2;
        const nlohmann::json real = encoded_double(is_pair ? value[0] : value, dtype);
        const nlohmann::json imaginary =
            encoded_double(is_pair ? value[1] : nlohmann::json(0), dtype);
        if (real.is_null() || imaginary.is_null()) return nullptr;
        return nlohmann::json::array({real, imaginary});
    }
    if (is_float(dtype)) return encoded_double(value, dtype);
    if (!is_numeric(dtype)) return nullptr;
    return value.is_number() || value.is_boolean() ? value : nullptr;
}

/// The member of attrs in which the Python client notes what JSON forgets of a dataset.
constexpr const char* notes_key = "_eindb";

/// One `_FillValue` that xarray cannot decode makes it refuse the whole group.
std::string attributes_of(const TensorInfo& info) {
    constexpr const char* key = "_FillValue";
    if (info.attrs.find(key) == std::string::npos &&
        info.attrs.find(notes_key) == std::string::npos)
        return info.attrs;
    nlohmann::json attrs = nlohmann::json::parse(info.attrs);
    attrs.erase(notes_key);
    if (attrs.contains(key)) {
        attrs[key] = encoded_fill(attrs[key], info.type.dtype);
        if (attrs[key].is_null()) attrs.erase(key);
    }
    return attrs.dump();
}

/// A tile or, where tiles are small, enough of them to be worth a request.
Shape whole_tiles(const TensorType& type, Shape cell) {
    for (std::size_t axis = cell.size(); axis-- > 0;) {
        while (cell[axis] < type.shape[axis] &&
               2 * byte_count(type.dtype, cell) <= settings().block_bytes)
            cell[axis] *= 2;
        cell[axis] = std::clamp<Index>(type.shape[axis], 1, cell[axis]);
    }
    return cell;
}

}  // namespace

DType zarr_dtype(DType dtype) { return dtype == DType::bfloat16 ? DType::float32 : dtype; }

// A request does not say which tiles its reader knows, so a live tensor offers only its first.
// Those of strings change with a longer string.
ChunkKind zarr_chunk_kind(const TensorInfo& info, Growth growth) {
    const bool is_tiled = !Grid(info.type.shape, *info.chunks).is_sequential();
    const bool may_change =
        growth == Growth::possible && (info.was_retiled || is_string(info.type.dtype));
    return is_tiled && !may_change ? ChunkKind::tiles : ChunkKind::rows;
}

// A reader keeps the chunk shape that it first saw, so an append must not change it. Rows are the
// same for all numbers, so that a replacement with wider or narrower ones is an error to the
// reader.
Grid zarr_chunks(const TensorInfo& info, Growth growth, ChunkKind kind) {
    TensorType type = info.type;
    if (kind == ChunkKind::tiles) {
        if (growth == Growth::possible) type.shape[0] = std::numeric_limits<Index>::max();
        return {info.type.shape, whole_tiles(type, *info.chunks)};
    }
    const Index block_bytes = settings().block_bytes;
    const Index elements =
        is_string(type.dtype) ? std::max<Index>(block_bytes / 32, 1) : 2 * block_bytes;
    Shape cell = Grid::sequential(type.shape, elements).cell();
    if (growth == Growth::impossible && !cell.empty()) {
        cell[0] = std::clamp<Index>(type.shape[0], 1, cell[0]);
    }
    return {type.shape, std::move(cell)};
}

std::string zarr_array_metadata(const TensorInfo& info, Growth growth) {
    const TensorType& type = info.type;
    const ChunkKind kind = zarr_chunk_kind(info, growth);
    const char separator = kind == ChunkKind::tiles && growth == Growth::possible ? '.' : '/';
    return fmt::format(
        R"({{"zarr_format":3,"node_type":"array","shape":{},"data_type":{},)"
        R"("chunk_grid":{{"name":"regular","configuration":{{"chunk_shape":{}}}}},)"
        R"("chunk_key_encoding":{{"name":"default","configuration":{{"separator":"{}"}}}},)"
        R"("fill_value":{},"codecs":[{}],)"
        R"("attributes":{},"dimension_names":{}}})",
        json_text(type.shape), json_text(data_type(type.dtype)),
        json_text(zarr_chunks(info, growth, kind).cell()), separator,
        json_text(fill_value(type.dtype)), codec(type.dtype), attributes_of(info),
        json_text(dimension_names(info)));
}

void ZarrGroup::add_array(std::string_view name, const TensorInfo& info) {
    if (info.attrs.find(notes_key) == std::string::npos || name.find(' ') != std::string_view::npos)
        return;
    nlohmann::json notes = nlohmann::json::parse(info.attrs)[notes_key];
    if (notes.is_object() && notes["coordinate"] == true)
        coordinates_.append(coordinates_.empty() ? "" : " ").append(name);
}

std::string ZarrGroup::metadata(const std::map<std::string, std::string>& nodes) const {
    nlohmann::json attrs = nlohmann::json::parse(attrs_);
    attrs.erase(notes_key);
    if (!coordinates_.empty()) attrs.emplace("coordinates", coordinates_);
    std::string members;
    for (const auto& [path, metadata] : nodes) {
        members += fmt::format("{}{}:{}", members.empty() ? "" : ",", json_text(path), metadata);
    }
    return fmt::format(R"({{"zarr_format":3,"node_type":"group","attributes":{},)"
                       R"("consolidated_metadata":{{"kind":"inline","must_understand":false,)"
                       R"("metadata":{{{}}}}}}})",
                       attrs.dump(), members);
}

}  // namespace eindb::server
