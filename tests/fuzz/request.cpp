// What the server itself parses in a request: a line for the target, and then a multipart body.

#include <algorithm>
#include <string>

#include "server/base/url.h"
#include "server/routes/common/multipart.h"
#include "server/routes/common/parameters.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {
namespace {

class PiecewiseSource final : public ByteSource {
public:
    PiecewiseSource(std::string_view bytes, std::size_t piece) : bytes_(bytes), piece_(piece) {}

    std::string_view next() override {
        const std::string_view piece = bytes_.substr(0, piece_);
        bytes_.remove_prefix(piece.size());
        return piece;
    }

private:
    std::string_view bytes_;
    std::size_t piece_;
};

std::string read_parts(std::string_view body, std::size_t piece) {
    PiecewiseSource source(body, piece);
    server::MultipartReader reader(source, "multipart/form-data; boundary=b");
    std::string parts;
    while (const auto part = reader.next_part()) {
        parts += part->name + part->file_name.value_or("") + part->content_type;
        for (auto more = reader.next(); !more.empty(); more = reader.next()) parts += more;
    }
    return parts;
}

}  // namespace

void fuzz(std::string_view input) {
    namespace p = server::parameter;
    const std::size_t line_end = std::min(input.find('\n'), input.size());
    const server::Target target = server::split_target(input.substr(0, line_end));
    server::percent_decode(target.path);
    const server::UrlArguments arguments(target.query, {&p::shape, &p::skip, &p::vmin, &p::nested});

    const std::string_view body = input.substr(line_end);
    const Index piece = std::max<Index>(arguments.natural(p::skip).value_or(1), 1);
    ensure(read_parts(body, piece) == read_parts(body, body.size()),
           "parts are the same however their bytes arrive");
}

}  // namespace eindb
