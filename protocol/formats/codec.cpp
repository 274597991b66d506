// What is common to all formats on the way in and on the way out.

#include <utility>

#include "core/base/error.h"
#include "protocol/formats/binary/descriptions.h"
#include "protocol/formats/binary/foreign.h"
#include "protocol/formats/format.h"
#include "protocol/formats/io/gzip.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/io/unicode.h"

namespace eindb {
namespace {

/// A body with its compression and text encoding undone, and its format settled.
class OpenedBody {
public:
    /// `fallback` is for text whose first bytes do not tell.
    OpenedBody(ByteSource& body, const Format* stated, const Format* fallback = nullptr)
        : format_(stated) {
        add_layer(body);
        // Raw elements may start with any bytes at all.
        if (format_ != nullptr && format_->name == "bin") return;
        if (input().at_end()) fail(ErrorCode::bad_request, "the body is empty");
        if (is_gzip(input().peek(3)) && recognize(false) == nullptr) add_filter(gunzip(input()));
        const Format* binary = recognize(false);
        if (binary == nullptr) refuse_foreign_file(input().peek(signature_bytes));
        if (format_ == nullptr) format_ = binary;
        if (binary != nullptr && format_->is_text) {
            fail(ErrorCode::bad_request, "the body is not text, as {} is, but starts as {} does{}",
                 format_->name, binary->name,
                 binary->name == "npz" ? "; so does an Excel workbook, which must be saved as CSV"
                                       : "");
        }
        if (format_ == nullptr || format_->is_text) add_filter(transcode(input()));
        if (format_ == nullptr) format_ = recognize(true);
        if (format_ == nullptr &&
            input().peek(text_head_bytes).find('\0') == std::string_view::npos)
            format_ = fallback;
        if (format_ == nullptr && fallback != nullptr) {
            fail(ErrorCode::bad_request,
                 "a body that starts with {} has zero bytes, so it is not taken for text; name its "
                 "format with format=",
                 excerpt(input().peek(64)));
        }
        if (format_ == nullptr) {
            fail(ErrorCode::bad_request,
                 "cannot tell the format of a body that starts with {}; name it with format= "
                 "(columns split by blanks or tabs could be format=tsv or format=tns)",
                 excerpt(input().peek(64)));
        }
    }

    Input& input() { return *layers_.back(); }
    const Format& format() const { return *format_; }

private:
    void add_layer(ByteSource& source) { layers_.push_back(std::make_unique<Input>(source)); }

    void add_filter(std::unique_ptr<ByteSource> filter) {
        if (filter) add_layer(*filters_.emplace_back(std::move(filter)));
    }

    const Format* recognize(bool as_text) {
        const std::string_view head = input().peek(as_text ? text_head_bytes : 16);
        for (const Format& format : formats()) {
            if (format.is_text == as_text && format.recognizes != nullptr &&
                format.recognizes(head)) {
                return &format;
            }
        }
        return nullptr;
    }

    const Format* format_;
    std::vector<std::unique_ptr<ByteSource>> filters_;
    std::vector<std::unique_ptr<Input>> layers_;
};

[[noreturn]] void refuse_single(const Format& format) {
    std::string choices;
    for (const Format& other : formats()) {
        if (other.write_many != nullptr && !other.is_for_matrices)
            choices.append(choices.empty() ? "" : " or ").append(other.name);
    }
    fail(ErrorCode::bad_request,
         "the {} format cannot hold named tensors; use {}, or csv for vectors", format.name,
         choices);
}

[[noreturn]] void refuse_reserved(const Format& format) {
    fail(ErrorCode::bad_request, "the {} format is reserved, and not supported", format.name);
}

}  // namespace

Upload decode(ByteSource& body, const Format* format, const DecodeOptions& options,
              Stager& stager) {
    // Any text may be in a file that ends in .txt.
    if (format != nullptr && format->name == "txt") format = nullptr;
    if (format != nullptr && format->read == nullptr) {
        if (format->write == nullptr) refuse_reserved(*format);
        fail(ErrorCode::bad_request, "the {} format is for output only", format->name);
    }
    if (options.shape) validate_shape(*options.shape);
    const bool could_be_table = options.table.says_anything() ||
                                !is_numeric(wanted_dtype(options).value_or(DType::float64));
    OpenedBody opened(body, format, could_be_table ? &parse_format("csv") : nullptr);
    return conform(opened.format().read(opened.input(), options, stager), options);
}

Archive decode_many(ByteSource& body, const Format* format, const TableOptions& options,
                    Stager& stager) {
    if (format != nullptr && format->name == "txt") format = nullptr;
    OpenedBody opened(body, format, &parse_format("csv"));
    if (opened.format().read_many == nullptr) refuse_single(opened.format());
    return opened.format().read_many(opened.input(), options, stager);
}

StreamPtr encode(const Value& value, const Format& format, const EncodeOptions& options) {
    if (format.write == nullptr) refuse_reserved(format);
    return format.write(value, options);
}

bool drops_descriptions(const std::vector<NamedTensor>& members, const Format& format) {
    return format.room_for_descriptions > 0 &&
           !descriptions_of(members, format.room_for_descriptions);
}

StreamPtr encode_many(std::vector<NamedTensor> members, const Format& format) {
    if (format.write_many == nullptr) refuse_single(format);
    return format.write_many(std::move(members));
}

}  // namespace eindb
