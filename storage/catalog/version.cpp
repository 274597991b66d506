#include "storage/catalog/version.h"

#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

void encode_shape(Encoder& out, const Shape& shape) {
    out.number(static_cast<std::uint8_t>(shape.size()));
    for (const Index extent : shape) out.number(extent);
}

Shape decode_shape(Decoder& in) {
    Shape shape(in.number<std::uint8_t>());
    for (Index& extent : shape) extent = in.number<Index>();
    return shape;
}

bool decode_flag(Decoder& in) { return in.number<std::uint8_t>() != 0; }

void decode_description(Decoder& in, Version& version) {
    version.type.shape = decode_shape(in);
    version.attrs = in.text();
    if (decode_flag(in)) {
        for (std::string& dim : version.dims.emplace(version.type.shape.size())) dim = in.text();
    }
    if (decode_flag(in)) version.message = in.text();
}

/// The numbers are stored on disk and never change.
enum class VersionField : std::uint8_t {
    chunks = 1,
    compression = 2,
    retiled = 3,
    author = 4,
    tail = first_vital_tag
};

void encode_fields(Encoder& out, const Version& version) {
    const Packing& packing = version.packing;
    if (packing.chunks != Chunking()) {
        Encoder field;
        encode_shape(field.number(packing.chunks.kind), packing.chunks.extents);
        out.field(VersionField::chunks, field.take());
    }
    if (packing.compression != Compression::automatic)
        out.field(VersionField::compression, Encoder().number(packing.compression).take());
    if (packing.was_retiled) out.field(VersionField::retiled, "");
    if (version.author) out.field(VersionField::author, *version.author);
    if (packing.tail) {
        Encoder field;
        encode_shape(field.number(packing.tail->first_row), packing.tail->cell);
        out.field(VersionField::tail, field.take());
    }
}

void decode_fields(std::string_view fields, Version& version) {
    Packing& packing = version.packing;
    for_each_field<VersionField>(fields, [&](VersionField tag, Decoder in) {
        switch (tag) {
            case VersionField::chunks:
                packing.chunks = {in.number<Chunking::Kind>(), decode_shape(in)};
                return true;
            case VersionField::compression:
                packing.compression = in.number<Compression>();
                return true;
            case VersionField::retiled: packing.was_retiled = true; return true;
            case VersionField::author: version.author = in.rest(); return true;
            case VersionField::tail:
                packing.tail = {in.number<Index>(), decode_shape(in)};
                return true;
        }
        return false;
    });
}

}  // namespace

std::string encode_description(const Version& version) {
    Encoder out;
    encode_shape(out, version.type.shape);
    out.text(version.attrs).number(version.dims.has_value());
    if (version.dims) {
        for (const std::string& dim : *version.dims) out.text(dim);
    }
    out.number(version.message.has_value());
    if (version.message) out.text(*version.message);
    return out.take();
}

std::string VersionRow::encode_gap(std::uint64_t number, std::int64_t time) {
    return Encoder().number(number).number(time).take();
}

std::string VersionRow::encode(const Version& version) {
    Encoder out;
    out.raw(encode_gap(version.number, version.time));
    out.number(version.generation).number(version.edition);
    out.number(version.type.layout).number(version.type.dtype).number(version.chain);
    out.number(version.entries).number(version.stored_bytes);
    encode_shape(out, version.packing.cell);
    out.raw(encode_description(version));
    out.number(version.whole).text(version.changes).text(version.previous).text(version.hash);
    encode_fields(out, version);
    return out.take();
}

VersionRow VersionRow::decode(std::string_view key, std::string_view value) {
    Decoder in(value);
    VersionRow row;
    Version& version = row.version;
    version.tensor = keys::number_at(key, 1);
    version.commit = keys::final_stamp(key);
    version.number = in.number<std::uint64_t>();
    version.time = in.number<std::int64_t>();
    row.is_gap = in.rest().empty();
    if (row.is_gap) return row;

    version.generation = in.number<std::uint64_t>();
    version.edition = in.number<std::uint64_t>();
    version.type.layout = in.number<Layout>();
    version.type.dtype = in.number<DType>();
    if (!is_known(version.type.dtype)) throw Corruption("a version has an unknown dtype");
    version.chain = in.number<Chain>();
    version.entries = in.number<Index>();
    version.stored_bytes = in.number<std::uint64_t>();
    version.packing.cell = decode_shape(in);
    decode_description(in, version);
    version.whole = decode_flag(in);
    version.changes = in.text();
    version.previous = in.text();
    version.hash = in.text();
    decode_fields(in.rest(), version);
    return row;
}

}  // namespace eindb::storage
