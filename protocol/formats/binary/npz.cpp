#include "protocol/formats/binary/npz.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/exec/scratch.h"
#include "core/plan/plan.h"
#include "protocol/formats/binary/bundle.h"
#include "protocol/formats/binary/descriptions.h"
#include "protocol/formats/binary/foreign.h"
#include "protocol/formats/binary/npy.h"
#include "protocol/formats/binary/sparse_arrays.h"
#include "protocol/formats/binary/zip.h"
#include "protocol/formats/io/input.h"

namespace eindb {
namespace {

constexpr std::string_view npy_ending = ".npy";

/// How the zip's comment starts if it has the tensors' attrs and dims.
std::string descriptions_label() { return fmt::format("{}=", descriptions_key); }

/// A zip's directory is at its end, so the file is spooled before any array is read.
class NpzBundle final : public Bundle {
public:
    explicit NpzBundle(Input& input) {
        for (auto piece = input.next(); !piece.empty(); piece = input.next()) spool_.write(piece);
        constexpr Index empty_zip_size = 22;
        spool_.seek(0);
        if (spool_.size() == empty_zip_size && spool_.next().starts_with("PK\x05\x06")) return;

        zip_ = ZipReader::open(spool_);
        bool has_npy_file = false;
        for (std::size_t place = 0; auto name = zip_->next_file(); ++place) {
            if (name->starts_with("__MACOSX/")) continue;
            if (name->ends_with(npy_ending)) {
                name->resize(name->size() - npy_ending.size());
                has_npy_file = true;
            }
            names_.push_back(std::move(*name));
            places_.push_back(place);
            if (names_.size() > max_members) {
                fail(ErrorCode::too_large, "the file holds more than {} arrays", max_members);
            }
        }
        if (!has_npy_file) std::ranges::for_each(names_, refuse_foreign_archive);
        zip_ = ZipReader::open(spool_);
    }

    const std::vector<std::string>& names() const override { return names_; }

    Expr read(std::size_t index, const DecodeOptions& options, Stager& stager) override {
        Input file(open(index));
        return read_npy_data(file, read_npy_header(file), options, stager);
    }

    std::string comment() const { return zip_ ? zip_->comment() : ""; }

    /// Whether the arrays together are one sparse tensor.
    bool is_sparse() const {
        static const std::set<std::string_view> known{"shape",  "data",    "coords",   "fill_value",
                                                      "format", "indices", "indptr",   "row",
                                                      "col",    "offsets", "_is_array"};
        return has("shape") && has("data") && (has("coords") || has("format")) &&
               std::ranges::all_of(names_, [](const auto& name) { return known.contains(name); });
    }
    bool has(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

    Upload read_sparse(const DecodeOptions& options, Stager& stager) {
        SparseArrays arrays;
        std::string kind = "coo";
        for (std::size_t i = 0; i < names_.size(); ++i) {
            if (names_[i] == "format") {
                kind = read_word(i);
            } else {
                arrays.emplace(names_[i], read(i, {}, scratch()));
            }
        }
        return assemble_sparse(arrays, kind, options, stager);
    }

private:
    ByteSource& open(std::size_t index) {
        for (; opened_ <= places_[index]; ++opened_) zip_->next_file();
        return *zip_;
    }

    /// A short ASCII string, whether saved as bytes or as UTF-32.
    std::string read_word(std::size_t index) {
        Input file(open(index));
        read_npy_header(file);
        std::string word(file.peek(64));
        std::erase(word, '\0');
        return word;
    }

    Spool spool_;
    std::unique_ptr<ZipReader> zip_;
    std::vector<std::string> names_;
    std::vector<std::size_t> places_;  ///< Of each array among the archive's files.
    std::size_t opened_ = 0;
};

std::vector<ZipFile> npy_files(std::vector<OutgoingArray> parts) {
    std::vector<ZipFile> files;
    for (OutgoingArray& part : parts) {
        if (part.strings) {
            StreamPtr file = npy_stream(part.strings);
            const std::uint64_t length = *file->length();
            files.push_back({part.name + std::string(npy_ending), length, std::move(file)});
            continue;
        }
        std::string preamble = npy_preamble(part.dtype, part.shape);
        const std::uint64_t length =
            checked_add(std::ssize(preamble), byte_count(part.dtype, part.shape));
        files.push_back({part.name + std::string(npy_ending), length,
                         with_prefix(std::move(preamble), std::move(part.bytes))});
    }
    return files;
}

/// An array of rank 0.
ZipFile small_npy_file(const std::string& name, std::string_view descr, std::string_view element) {
    const std::string content = npy_preamble(descr, {}).append(element);
    return {name + std::string(npy_ending), content.size(), text_stream(content)};
}

}  // namespace

bool is_npz(std::string_view head) {
    return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

Upload read_npz(Input& input, const DecodeOptions& options, Stager& stager) {
    NpzBundle bundle(input);
    return bundle.is_sparse() && !options.member ? bundle.read_sparse(options, stager)
                                                 : read_member(bundle, options, stager);
}

Archive read_npz_members(Input& input, const TableOptions& /*options*/, Stager& stager) {
    NpzBundle bundle(input);
    if (bundle.is_sparse() && bundle.has("format")) {
        fail(ErrorCode::bad_request, "this file is one SciPy sparse matrix; PUT it under a name");
    }
    std::vector<NamedTensor> members = read_members(bundle, stager);
    if (const std::string comment = bundle.comment(); comment.starts_with(descriptions_label()))
        apply_descriptions(comment.substr(descriptions_label().size()), members);
    return {std::move(members)};
}

StreamPtr write_npz(const Value& value, const EncodeOptions& /*options*/) {
    const auto* x = value.get<Expr>();
    if (x == nullptr || !x->is_sparse()) return write_npz_members(members_of(value));

    const TensorPtr tensor = plan(in_numpy_dtype(*x));
    std::vector<OutgoingArray> parts = sparse_parts("", tensor);
    const std::string zero(item_size(tensor->dtype()), '\0');
    parts.push_back({"fill_value", tensor->dtype(), {}, text_stream(zero)});
    std::vector<ZipFile> files = npy_files(std::move(parts));
    if (tensor->rank() == 1 || tensor->rank() == 2) {
        // These tell scipy.sparse.load_npz what the arrays are.
        files.push_back(small_npy_file("format", "|S3", "coo"));
        files.push_back(small_npy_file("_is_array", "|b1", "\x01"));
    }
    return zip_stream(std::move(files));
}

StreamPtr write_npz_members(std::vector<NamedTensor> members) {
    for (NamedTensor& member : members) member.values = in_numpy_dtype(member.values);
    const std::string descriptions = descriptions_of(members, npz_description_bytes).value_or("");
    return zip_stream(npy_files(member_parts(members)),
                      descriptions.empty() ? "" : descriptions_label() + descriptions);
}

}  // namespace eindb
