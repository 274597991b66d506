#pragma once

// How a request says what its body is, and what its reply should be.

#include <string>
#include <vector>

#include "protocol/formats/format.h"
#include "server/request/request.h"

namespace eindb::server {

/// The format of `format=`, or else of the URL's ending; null if there is neither.
const Format* format_in_url(const Request& request);

/// Null leaves it to the body's first bytes.
const Format* input_format(const Request& request);
const Format& output_format(const Request& request);

DecodeOptions decode_options(const UrlArguments& arguments);
EncodeOptions encode_options(const UrlArguments& arguments);

/// The subscripts of `slice=`; none without it.
std::vector<Subscript> subscripts_of(const UrlArguments& arguments);

/// Computes and sends `value`, all of it before the status if `nonfinite=error`.
void reply_value(Request& request, const Value& value, const Format& format,
                 const EncodeOptions& options);

std::string info_text(const TensorInfo& info);

/// `{"commit", "tensors": [info...]}`.
void reply_outcome(Request& request, const storage::WriteResult& outcome);

}  // namespace eindb::server
