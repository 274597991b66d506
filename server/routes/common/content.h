#pragma once

// How a request says what its body is, and what its reply should be.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "protocol/formats/format.h"
#include "server/request/request.h"

namespace eindb::server {

/// The format of `format=`, or else of the URL's ending; null if there is neither.
const Format* format_in_url(const Request& request);

/// Null leaves it to the body's first bytes.
const Format* input_format(const Request& request);

/// The format in the URL, or else the one of `offers` that `Accept` likes best.
const Format& output_format(Request& request, const std::vector<const Format*>& offers,
                            Holds needed = Holds::dense_tensor);
/// The same among all formats that can be written, with JSON as the default.
const Format& output_format(Request& request, Holds needed = Holds::dense_tensor);

/// The formats that have `ability`, beginning with those that are named.
template <class Function>
std::vector<const Format*> formats_with(Function Format::* ability,
                                        std::initializer_list<std::string_view> first) {
    std::vector<const Format*> found;
    for (const std::string_view name : first) found.push_back(&parse_format(name));
    for (const Format& format : formats()) {
        const bool is_listed = std::find(first.begin(), first.end(), format.name) != first.end();
        if (format.*ability != nullptr && !is_listed) found.push_back(&format);
    }
    return found;
}

TableOptions table_options(const UrlArguments& arguments);
DecodeOptions decode_options(const UrlArguments& arguments);
EncodeOptions encode_options(const UrlArguments& arguments);

/// The subscripts of `slice=`; none without it.
std::vector<Subscript> subscripts_of(const UrlArguments& arguments);

/// Computes and sends `value`, all of it before the status if `nonfinite=error`.
void reply_value(Request& request, const Value& value, const Format& format,
                 const EncodeOptions& options);

std::string info_text(const TensorInfo& info);
Reply info_reply(const TensorInfo& info);

/// `{"commit", "tensors": [info...]}`, for a table how it was read, and what was deleted.
Reply outcome_reply(const storage::WriteResult& outcome,
                    const std::optional<TableReport>& table = {},
                    const std::optional<std::vector<std::string>>& deleted = {});

}  // namespace eindb::server
