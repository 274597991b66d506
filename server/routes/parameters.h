#pragma once

// Every query parameter of the API.

#include "server/parameter.h"

namespace eindb::server::parameter {

using Kind = Parameter::Kind;

// Which state a request sees, and where its writes go.
inline constexpr Parameter txn{"txn", Kind::word, "The id of an open transaction to join."};
inline constexpr Parameter commit{"commit", Kind::natural, "The state at this commit."};
inline constexpr Parameter at{"at", Kind::word, "The state at this RFC 3339 time.",
                              "2030-01-01T00:00:00Z"};
inline constexpr Parameter version{"version", Kind::natural, "This version of the tensor."};
inline constexpr Parameter message{"message", Kind::text, "Kept with each version that is made."};

// What a tensor is, or which part of it is meant.
inline constexpr Parameter dtype{"dtype", Kind::word, "The type of the elements.",
                                 "float32 int64 bool"};
inline constexpr Parameter shape{"shape", Kind::shape, "The extent of each axis.", "2,3"};
inline constexpr Parameter layout{"layout", Kind::word, "`dense` or `sparse`.", "dense sparse"};
inline constexpr Parameter chain{"chain", Kind::word,
                                 "`sync` keeps the current state, and `block` every version.",
                                 "sync block"};
inline constexpr Parameter slice{"slice", Kind::word, "NumPy's basic subscripts.", "0:2,::2 0"};
inline constexpr Parameter op{"op", Kind::word, "`set` (the default) or `add`.", "set add"};
inline constexpr Parameter force{"force", Kind::flag, "Needed to delete a `block` tensor."};

// How a body is read.
inline constexpr Parameter format{"format", Kind::word, "The format of the values.", "json npy"};
inline constexpr Parameter member{"member", Kind::word, "Which of a file's tensors to take."};
inline constexpr Parameter columns{"columns", Kind::word,
                                   "The names or numbers of a table's columns to keep.", "0,1"};
inline constexpr Parameter skip{"skip", Kind::natural, "Lines to ignore at the start of a table."};
inline constexpr Parameter separator{"separator", Kind::word, "What separates a table's cells.",
                                     "comma semicolon tab space"};
inline constexpr Parameter decimal{"decimal", Kind::word, "A table's decimal mark.", "point comma"};
inline constexpr Parameter header{"header", Kind::flag, "Whether a table's first row is a header."};

// How a reply is written.
inline constexpr Parameter nonfinite{"nonfinite", Kind::word,
                                     "What JSON does with NaN and the infinities.",
                                     "halt error null string"};
inline constexpr Parameter nested{"nested", Kind::flag, "Nests dense JSON data by axis."};
inline constexpr Parameter scalar{"scalar", Kind::word, "How JSON gives a result of rank 0.",
                                  "bare object"};
inline constexpr Parameter vmin{"vmin", Kind::number, "The value at the bottom of a PNG's scale."};
inline constexpr Parameter vmax{"vmax", Kind::number, "The value at the top of a PNG's scale."};
inline constexpr Parameter width{"width", Kind::natural, "The most pixels across a PNG."};
inline constexpr Parameter height{"height", Kind::natural, "The most pixels down a PNG."};
inline constexpr Parameter depth{"depth", Kind::natural, "Levels of sub-tensors to summarise."};
inline constexpr Parameter verbose{"verbose", Kind::flag, "Adds the values to a summary."};
inline constexpr Parameter color{"color", Kind::flag, "Colours a summary for a terminal."};

// Many tensors or versions.
inline constexpr Parameter prefix{"prefix", Kind::text, "What the tensors' names start with."};
inline constexpr Parameter after{"after", Kind::text, "The `next` of the page before."};
inline constexpr Parameter before{"before", Kind::natural, "Only versions older than this one."};
inline constexpr Parameter limit{"limit", Kind::natural,
                                 "The most items on a page; 1000 unless set."};
inline constexpr Parameter ttl{"ttl", Kind::number,
                               "Seconds that a snapshot lasts without a read; 600 unless set."};

// Programs.
inline constexpr Parameter dry_run{"dry_run", Kind::flag,
                                   "Computes the reply and commits nothing."};
inline constexpr Parameter discard{"discard", Kind::flag,
                                   "Computes the reply and sends only its types."};
inline constexpr Parameter explain{"explain", Kind::flag, "Gives the plan and computes nothing."};

// TinyChain.
inline constexpr Parameter key{"key", Kind::word, "The key of a TinyChain call, as JSON.",
                               "null [0]"};

}  // namespace eindb::server::parameter
