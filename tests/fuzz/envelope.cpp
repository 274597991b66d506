// The JSON that carries a program's parameters.

#include "protocol/formats/json/parameters.h"
#include "protocol/formats/json/writer.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {

void fuzz(std::string_view input) {
    if (!decode_envelope(input)) read_to_end(*write_json(decode_parameter(input), {}));
}

}  // namespace eindb
