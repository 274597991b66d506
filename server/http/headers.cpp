#include "server/http/headers.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <iterator>

#include "core/base/error.h"
#include "server/base/text.h"
#include "server/base/url.h"

namespace eindb::http {
namespace {

using server::equals_ignoring_case;

bool has_one_value(std::string_view name) {
    constexpr std::array names{"Authorization", "Content-Range", "Content-Type", "Origin"};
    return std::any_of(names.begin(), names.end(),
                       [&](std::string_view each) { return equals_ignoring_case(each, name); });
}

std::string_view http_date() {
    thread_local std::time_t formatted_at = 0;
    thread_local std::array<char, 32> text{};
    if (const std::time_t now = std::time(nullptr); now != formatted_at) {
        std::tm parts{};
        std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT",
                      gmtime_r(&now, &parts));
        formatted_at = now;
    }
    return text.data();
}

}  // namespace

void Headers::add(std::string_view name, std::string_view value) {
    const auto [field, is_new] = fields_.try_emplace(std::string(name), value);
    if (is_new) return;
    if (equals_ignoring_case(name, "Host") || (has_one_value(name) && field->second != value)) {
        fail(ErrorCode::bad_request, "the header {} is given twice", name);
    }
    if (!has_one_value(name)) field->second.append(", ").append(value);
}

void Headers::finish(std::string_view target, bool is_http_1_0) {
    const auto host = find("Host");
    if (!host && !is_http_1_0) fail(ErrorCode::bad_request, "HTTP/1.1 needs the header Host");
    if (host && host->find_first_of(" \t/?#@\\") != std::string_view::npos) {
        fail(ErrorCode::bad_request, "the Host '{:.100}' is not a name or an address", *host);
    }
    if (const auto authority = server::split_target(target).authority; !authority.empty()) {
        fields_["Host"] = authority;
    }
    check_transfer_coding(is_http_1_0);
}

void Headers::check_transfer_coding(bool is_http_1_0) const {
    const auto header = find("Transfer-Encoding");
    if (!header) return;
    if (is_http_1_0) fail(ErrorCode::bad_request, "HTTP/1.0 has no Transfer-Encoding");
    const auto codings = server::header_items(*header);
    const bool is_framed = !codings.empty() && equals_ignoring_case(codings.back(), "chunked");
    if (is_framed && codings.size() == 1) return;
    fail(is_framed ? ErrorCode::not_implemented : ErrorCode::bad_request,
         "the only Transfer-Encoding understood is chunked; name gzip in Content-Encoding");
}

std::optional<std::string_view> Headers::find(std::string_view name) const {
    const auto field = fields_.find(name);
    if (field == fields_.end()) return std::nullopt;
    return field->second;
}

bool Headers::LessIgnoringCase::operator()(std::string_view a, std::string_view b) const {
    return std::lexicographical_compare(
        a.begin(), a.end(), b.begin(), b.end(),
        [](unsigned char x, unsigned char y) { return std::tolower(x) < std::tolower(y); });
}

std::string head_lines(const ResponseHead& head, std::string_view reason) {
    std::string text;
    text.reserve(256);
    fmt::format_to(std::back_inserter(text), "HTTP/1.1 {} {}\r\nDate: {}\r\n", head.status, reason,
                   http_date());
    for (const auto& [name, value] : head.headers) {
        ensure(value.find_first_of("\r\n") == std::string::npos, "a header is one line");
        text.append(name).append(": ").append(value).append("\r\n");
    }
    return text;
}

}  // namespace eindb::http
