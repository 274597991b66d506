#include "clients/cli/http/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "clients/cli/http/files.h"

namespace eindb::cli {

namespace {

/// Notices a `halted` member in JSON as it streams by. Quotes inside strings are escaped, so no
/// string can look like one.
class HaltDetector {
public:
    void scan(std::string_view bytes) {
        constexpr std::string_view mark = R"(],"halted":{"value":)";
        window_ += bytes;
        halted_ = halted_ || window_.find(mark) != std::string::npos;
        window_.erase(0, window_.size() - std::min(window_.size(), mark.size()));
    }

    bool halted() const { return halted_; }

private:
    std::string window_;
    bool halted_ = false;
};

std::string default_format(const FileFormats& formats, const std::string& path) {
    if (path == "-") return "txt";
    const FileFormat* format = formats.of_file(path);
    if (format == nullptr) {
        throw Failure(fmt::format(
            "the name {} tells no format; end it in .npy, say, or add --format npy", quote(path)));
    }
    return format->name;
}

}  // namespace

std::string tensor_path(const HttpClient& server, std::string_view name, std::string_view rest) {
    if (!server.formats().is_addressable(name)) {
        throw Failure(fmt::format(
            "{} cannot name a tensor: a name is not empty, and does not end in a format's ending",
            quote(name)));
    }
    return fmt::format("/v1/tensors/{}{}", percent_encode(name), rest);
}

std::vector<TensorEntry> list_tensors(HttpClient& server, QueryString parameters) {
    std::vector<TensorEntry> tensors;
    while (true) {
        auto page = parse_tensors(server.fetch({.path = "/v1/tensors", .parameters = parameters}));
        std::move(page.items.begin(), page.items.end(), std::back_inserter(tensors));
        if (!page.next) return tensors;
        parameters["after"] = *page.next;
    }
}

HttpRequest query_request(std::string program, QueryString parameters) {
    return {.method = "POST",
            .path = "/v1/query",
            .parameters = std::move(parameters),
            .text = std::move(program)};
}

std::vector<FormField> form_of(const std::vector<std::string>& bindings) {
    std::vector<FormField> form;
    for (const std::string& binding : bindings) {
        const std::size_t sign = binding.find('=');
        if (sign == 0 || sign == std::string::npos)
            throw Failure("a parameter is NAME=VALUE or NAME=@FILE, unlike " + quote(binding));
        const std::string value = binding.substr(sign + 1);
        const bool is_file = value.starts_with('@');
        const std::string path = value == "@-" ? "/dev/stdin" : value.substr(is_file ? 1 : 0);
        form.push_back({binding.substr(0, sign), is_file ? path : value, is_file});
    }
    return form;
}

void download(HttpClient& server, HttpRequest request, const std::string& path) {
    if (!request.parameters.contains("format"))
        request.parameters["format"] = default_format(server.formats(), path);
    const std::string& format = request.parameters["format"];
    const FileFormat* known = server.formats().find(format);
    if (known != nullptr && !known->is_text) return download_bytes(server, request, path);

    OutputFile output(path);
    HaltDetector detector;
    const auto sink = [&](std::string_view bytes) {
        if (format == "json") detector.scan(bytes);
        output.write(bytes);
    };
    using enum HttpClient::Progress;
    server.stream(request, sink, output.is_terminal() ? hidden : shown);
    if (detector.halted()) {
        throw Failure(
            "the JSON halted at a value that is NaN or infinite; to get every value, add "
            "--nonfinite string or choose another format");
    }
    output.finish();
}

void download_bytes(HttpClient& server, const HttpRequest& request, const std::string& path) {
    OutputFile output(path);
    if (output.is_terminal()) {
        throw Failure("binary data would garble the terminal; add -o FILE, or pipe it on");
    }
    server.stream(
        request, [&](std::string_view bytes) { output.write(bytes); }, HttpClient::Progress::shown);
    output.finish();
}

}  // namespace eindb::cli
