// The JSON that carries a program's parameters.

#include "protocol/formats/json/parameters.h"
#include "protocol/formats/json/writer.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {

void fuzz(std::string_view input) {
    ParameterMemory memory;
    if (!decode_envelope(input, memory)) {
        read_to_end(*write_json(decode_parameter(input, memory), {}));
    }
}

}  // namespace eindb
