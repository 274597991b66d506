// The `slice=` parameter, applied to a dense and to a sparse tensor.

#include "core/ops/view.h"
#include "protocol/formats/json/writer.h"
#include "protocol/language/program.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {

void fuzz(std::string_view input) {
    const std::vector<Subscript> subscripts = language::parse_slice(input);
    const Expr ones = leaf(Array::filled(Scalar::integer(1), {4, 1, 5}).contiguous());
    for (const Layout layout : {Layout::dense, Layout::sparse}) {
        read_to_end(*write_json(subscript(with_layout(ones, layout), subscripts), {}));
    }
}

}  // namespace eindb
