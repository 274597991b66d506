#include "core/tensor/catalog.h"

#include "core/base/error.h"
#include "core/base/utf8.h"

namespace eindb {

std::string_view to_string(Chain chain) { return chain == Chain::sync ? "sync" : "block"; }

Chain parse_chain(std::string_view name) {
    if (name == "sync") return Chain::sync;
    if (name == "block") return Chain::block;
    fail(ErrorCode::bad_request, "the chain is sync or block, not \"{}\"", name);
}

void validate_name(std::string_view name) {
    if (name.empty() || name.size() > 255) {
        fail(ErrorCode::bad_request, "a tensor's name has 1 to 255 bytes, not {}", name.size());
    }
    for (std::string_view rest = name; !rest.empty();) {
        const auto [code, bytes] = first_character(rest);
        if (bytes == 0) fail(ErrorCode::bad_request, "a tensor's name must be valid UTF-8");
        if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
            fail(ErrorCode::bad_request,
                 "a tensor's name cannot hold the control character U+{:04X}",
                 static_cast<unsigned>(code));
        }
        rest.remove_prefix(bytes);
    }
    if (name == "." || name == "..") {
        fail(ErrorCode::bad_request, "a tensor cannot be named \"{}\"", name);
    }
}

}  // namespace eindb
