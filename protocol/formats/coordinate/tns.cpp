#include "protocol/formats/coordinate/tns.h"

#include <algorithm>
#include <cstdint>

#include "core/plan/plan.h"
#include "protocol/formats/coordinate/lines.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/text/encoder.h"

namespace eindb {
namespace {

std::size_t rank_of_first_entry(TextScanner& text) {
    const auto line = peek_content_line(text);
    if (!line) fail(ErrorCode::bad_request, "a tns file without entries needs shape=");
    const std::size_t words = words_of(*line).size();
    if (words < 2 || words > max_rank + 1) {
        misread(line->data(), ErrorCode::bad_request,
                "an entry is 1 to {} indices and a value, with blanks between, but found {}",
                max_rank, excerpt(*line));
    }
    return words - 1;
}

Upload read_tns_text(TextScanner& text, const DecodeOptions& options, Stager& stager) {
    const std::optional<Shape> stated = implied_shape(options);
    const DType wanted = wanted_dtype(options).value_or(DType::float64);
    check_holds_numbers("tns", wanted);
    const LineFormat format{real_dtype(wanted),
                            stated ? *stated : Shape(rank_of_first_entry(text), INT64_MAX)};

    Shape reached(format.bounds.size(), 0);
    SparseSink sink(format.dtype, reached.size(), options);
    read_entry_lines(text, format, [&](const Entries& entries) {
        for (std::size_t axis = 0; !stated && axis < reached.size(); ++axis) {
            const Index* indices = entries.axis(axis);
            reached[axis] =
                std::max(reached[axis], *std::max_element(indices, indices + entries.count()) + 1);
        }
        sink.add(entries);
    });
    return sink.finish(stated.value_or(reached), stager);
}

}  // namespace

Upload read_tns(Input& input, const DecodeOptions& options, Stager& stager) {
    TextScanner text(input);
    return text.run([&] { return read_tns_text(text, options, stager); });
}

StreamPtr write_tns(const Value& value, const EncodeOptions& /*options*/) {
    const Expr x = value.to_tensor();
    check_holds_numbers("tns", x.dtype());
    if (is_complex(x.dtype())) {
        fail(ErrorCode::type_error, "tns cannot hold {}; ask for npz or mtx", to_string(x.dtype()));
    }
    if (x.rank() == 0) fail(ErrorCode::shape_mismatch, "tns cannot hold a tensor without axes");
    return entry_lines(sparse_view(plan(x)));
}

}  // namespace eindb
