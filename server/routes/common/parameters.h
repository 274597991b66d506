#pragma once

// The URL parameters that several files of routes take.

#include "server/request/url_parameter.h"

namespace eindb::server::parameter {

using Kind = UrlParameter::Kind;

// Which state a request sees, and where its writes go.
inline constexpr UrlParameter txn{"txn", Kind::word, "The id of an open transaction to join."};
inline constexpr UrlParameter commit{"commit", Kind::natural, "The state at this commit."};
inline constexpr UrlParameter at{"at", Kind::word, "The state at this RFC 3339 time.",
                                 "2030-01-01T00:00:00Z"};
inline constexpr UrlParameter tag{"tag", Kind::word, "The state that this tag names."};
inline constexpr UrlParameter version{"version", Kind::natural, "This version of the tensor."};
inline constexpr UrlParameter message{"message", Kind::text,
                                      "Kept with each version that is made."};
inline constexpr UrlParameter isolation{
    "isolation", Kind::word,
    "`serializable` (the default), or `snapshot` to check only the writes for conflicts.",
    "serializable snapshot"};
inline constexpr UrlParameter dry_run{"dry_run", Kind::flag,
                                      "Computes the reply and commits nothing."};
inline constexpr UrlParameter scan{"scan", Kind::flag,
                                   "Reads every value, ignoring stored statistics."};

// What a tensor is, or which part of it is meant.
inline constexpr UrlParameter dtype{"dtype", Kind::word, "The type of the elements.",
                                    "float32 int64 bool string datetime64[s]"};
inline constexpr UrlParameter shape{"shape", Kind::shape, "The extent of each axis.", "2,3"};
inline constexpr UrlParameter layout{"layout", Kind::word, "`dense` or `sparse`.", "dense sparse"};
inline constexpr UrlParameter chain{"chain", Kind::word,
                                    "`sync` keeps the current state, and `block` every version.",
                                    "sync block"};
inline constexpr UrlParameter chunks{
    "chunks", Kind::word,
    "The shape of the stored blocks: `rows`, `auto`, or extents with -1 for a whole axis.",
    "rows auto 2,2"};
inline constexpr UrlParameter compression{
    "compression", Kind::word, "`auto`, `none` or `max`; always lossless.", "auto none max"};
inline constexpr UrlParameter slice{"slice", Kind::word, "NumPy's basic subscripts.", "0:2,::2 0"};

// How a body is read.
inline constexpr UrlParameter format{"format", Kind::word, "The format of the values.", "json npy"};
inline constexpr UrlParameter member{"member", Kind::word, "Which of a file's tensors to take."};
inline constexpr UrlParameter columns{"columns", Kind::word,
                                      "The names or numbers of a table's columns to keep.", "0,1"};
inline constexpr UrlParameter skip{"skip", Kind::natural,
                                   "Lines to ignore at the start of a table."};
inline constexpr UrlParameter separator{"separator", Kind::word, "What separates a table's cells.",
                                        "comma semicolon tab space"};
inline constexpr UrlParameter decimal{"decimal", Kind::word, "A table's decimal mark.",
                                      "point comma"};
inline constexpr UrlParameter header{"header", Kind::flag,
                                     "Whether a table's first row is a header."};
inline constexpr UrlParameter units{"units", Kind::natural,
                                    "Rows to ignore under a table's header, such as its units."};
inline constexpr UrlParameter missing{
    "missing", Kind::word, "Further spellings of a missing value in a table, with commas between.",
    "?,*** -999"};
inline constexpr UrlParameter quote{
    "quote", Kind::word, "The character that quotes a table's cells, or `none`.", "none '"};
inline constexpr UrlParameter comment{
    "comment", Kind::word, "The character that starts a comment in a table, or `none`.", "none %"};
inline constexpr UrlParameter date_format{
    "date_format", Kind::word, "How a table's dates are written, as for `strptime`.", "%d/%m/%Y"};
inline constexpr UrlParameter dtypes{
    "dtypes", Kind::word, "The dtypes of some of a table's columns, with commas between.",
    "0:string,1:float32"};

// How a reply is written.
inline constexpr UrlParameter nonfinite{"nonfinite", Kind::word,
                                        "What JSON does with NaN and the infinities.",
                                        "halt error null string"};
inline constexpr UrlParameter nested{"nested", Kind::flag, "Nests dense JSON data by axis."};
inline constexpr UrlParameter scalar{"scalar", Kind::word, "How JSON gives a result of rank 0.",
                                     "bare object"};
inline constexpr UrlParameter vmin{"vmin", Kind::number,
                                   "The value at the bottom of a PNG's scale."};
inline constexpr UrlParameter vmax{"vmax", Kind::number, "The value at the top of a PNG's scale."};
inline constexpr UrlParameter width{"width", Kind::natural, "The most pixels across a PNG."};
inline constexpr UrlParameter height{"height", Kind::natural, "The most pixels down a PNG."};

// Many tensors.
inline constexpr UrlParameter prefix{"prefix", Kind::text, "What the tensors' names start with."};

}  // namespace eindb::server::parameter

namespace eindb::server {

/// Without `prefix=`, a request is about every name.
inline std::string prefix_of(const UrlArguments& arguments) {
    return arguments.text(parameter::prefix).value_or("");
}

/// What `past_of` looks at.
inline UrlParameters past_parameters() {
    return {&parameter::commit, &parameter::at, &parameter::tag};
}

/// Which state of the database is read.
inline UrlParameters reading_parameters() {
    return past_parameters() + UrlParameters{&parameter::txn};
}

/// The same for one tensor.
inline UrlParameters version_parameters() {
    return reading_parameters() + UrlParameters{&parameter::version};
}

inline UrlParameters writing_parameters() { return {&parameter::message, &parameter::txn}; }

/// What `put_options` looks at.
inline UrlParameters storing_parameters() {
    return {&parameter::chain, &parameter::chunks, &parameter::compression};
}

/// What `table_options` looks at, apart from `dtypes`.
inline UrlParameters table_parameters() {
    namespace p = parameter;
    return {&p::columns, &p::skip,    &p::separator, &p::decimal, &p::header,
            &p::units,   &p::missing, &p::quote,     &p::comment, &p::date_format};
}

/// What `decode_options` looks at.
inline UrlParameters decoding_parameters() {
    namespace p = parameter;
    return UrlParameters{&p::format, &p::dtype, &p::shape, &p::layout, &p::member} +
           table_parameters();
}

/// What `encode_options` looks at.
inline UrlParameters encoding_parameters() {
    namespace p = parameter;
    return {&p::format, &p::nonfinite, &p::nested, &p::scalar,
            &p::vmin,   &p::vmax,      &p::width,  &p::height};
}

}  // namespace eindb::server
