#include "core/base/error.h"

namespace eindb {

std::string_view to_string(ErrorCode code) {
    switch (code) {
        case ErrorCode::bad_request: return "bad_request";
        case ErrorCode::syntax_error: return "syntax_error";
        case ErrorCode::shape_mismatch: return "shape_mismatch";
        case ErrorCode::type_error: return "type_error";
        case ErrorCode::index_error: return "index_error";
        case ErrorCode::unauthorized: return "unauthorized";
        case ErrorCode::forbidden: return "forbidden";
        case ErrorCode::not_found: return "not_found";
        case ErrorCode::method_not_allowed: return "method_not_allowed";
        case ErrorCode::conflict: return "conflict";
        case ErrorCode::cancelled: return "cancelled";
        case ErrorCode::version_gone: return "version_gone";
        case ErrorCode::precondition_failed: return "precondition_failed";
        case ErrorCode::too_large: return "too_large";
        case ErrorCode::non_finite: return "non_finite";
        case ErrorCode::division_by_zero: return "division_by_zero";
        case ErrorCode::singular_matrix: return "singular_matrix";
        case ErrorCode::assertion_failed: return "assertion_failed";
        case ErrorCode::corrupt_data: return "corrupt_data";
        case ErrorCode::commit_unknown: return "commit_unknown";
        case ErrorCode::not_implemented: return "not_implemented";
        case ErrorCode::busy: return "busy";
        case ErrorCode::timeout: return "timeout";
        case ErrorCode::disk_full: return "disk_full";
        case ErrorCode::internal: break;
    }
    return "internal";
}

void throw_error(ErrorCode code, const std::string& message) { throw Error(code, message); }

}  // namespace eindb
