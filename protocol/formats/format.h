#pragma once

// Tensors to and from bytes. Memory stays within the budget at any size.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/base/upload.h"
#include "protocol/formats/base/url_endings.h"

namespace eindb {

/// What a format can carry without changing it; each includes those before it.
enum class Holds : std::uint8_t { dense_tensor, any_tensor, any_value };

/// One row of the format table. Call its functions through `decode` and `encode`; those that the
/// format cannot do are null.
struct Format {
    /// For `format=`, and after a dot the ending of a file.
    std::string_view name;
    /// For `Content-Type`.
    std::string_view media_type;
    /// Other media types that mean this format, with spaces between.
    std::string_view media_aliases{};
    bool is_text = false;
    Holds holds = Holds::dense_tensor;
    /// Whether it is meant for tensors of two axes. Its named tensors are then only its columns.
    bool is_for_matrices = false;
    /// The bytes that a file of named tensors has for their attrs and dims.
    std::size_t room_for_descriptions = 0;

    /// Whether a body that starts with `head` is in this format.
    bool (*recognizes)(std::string_view head) = nullptr;
    Upload (*read)(Input&, const DecodeOptions&, Stager&) = nullptr;
    Archive (*read_many)(Input&, const TableOptions&, Stager&) = nullptr;
    StreamPtr (*write)(const Value&, const EncodeOptions&) = nullptr;
    StreamPtr (*write_many)(std::vector<NamedTensor>) = nullptr;
};

std::span<const Format> formats();

/// By name, in any case. Throws `bad_request`, listing the choices.
const Format& parse_format(std::string_view name);

/// "w.npy" gives "w" and npy. Without a URL ending, `stem` is all and `format` is null.
struct FileName {
    std::string_view stem;
    const Format* format = nullptr;
};
FileName split_ending(std::string_view name);

/// The format that the name of a file tells, such as "W.NPY" or "t.tsv.gz"; null if it tells none.
const Format* format_of_file(std::string_view name);

/// As `validate_name`, and also refuses a name that a URL could not reach because of its ending.
/// Whatever takes a new name from a request calls this.
void validate_addressable_name(std::string_view name);

/// Null unless the header names one format; form data, plain text and octet streams do not.
const Format* format_of_content_type(std::string_view header);

/// Reads all of `body`, gzipped or not, as `format`, or if that is null as its first bytes tell.
/// Values that arrive in their final form go to `stager`, and others to `scratch()`.
Upload decode(ByteSource& body, const Format* format, const DecodeOptions& options, Stager& stager);

/// The same for a file of named tensors, or the columns of a table.
Archive decode_many(ByteSource& body, const Format* format, const TableOptions& options,
                    Stager& stager);

/// Plans `value`, and throws now if the format cannot hold it; the stream then computes it as it is
/// pulled. It throws `non_finite` on reaching such a value under `NonFinite::error`.
StreamPtr encode(const Value& value, const Format& format, const EncodeOptions& options);

/// Whether a format that carries attrs and dims must leave these out, since they are too long.
bool drops_descriptions(const std::vector<NamedTensor>& members, const Format& format);

/// A file of named tensors, or a table of vectors.
StreamPtr encode_many(std::vector<NamedTensor> members, const Format& format);

}  // namespace eindb
