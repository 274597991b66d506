#pragma once

#include <string>
#include <string_view>

#include "protocol/formats/base/upload.h"

namespace eindb {

/// The dictionary at the start of an .npy file.
struct NpyHeader {
    std::string descr;  ///< NumPy's name for the dtype, such as "<f4".
    bool fortran_order = false;
    Shape shape;
};

NpyHeader read_npy_header(Input& input);

/// Reads the rest of the file.
Expr read_npy_data(Input& input, const NpyHeader& header, const DecodeOptions& options,
                   Stager& stager);

/// `x` in a dtype that NumPy has: bfloat16 becomes float32.
Expr in_numpy_dtype(const Expr& x);

/// All that comes before the row-major elements, which for a `DType` are not strings.
std::string npy_preamble(DType dtype, const Shape& shape);
std::string npy_preamble(std::string_view descr, const Shape& shape);

/// A whole file, whose length is known, of a tensor in a dtype that NumPy has.
StreamPtr npy_stream(const TensorPtr& tensor);

bool is_npy(std::string_view head);
Upload read_npy(Input& input, const DecodeOptions& options, Stager& stager);
StreamPtr write_npy(const Value& value, const EncodeOptions& options);

}  // namespace eindb
