// Programs, run on a few stored tensors and never committed.

#include "protocol/language/program.h"

#include "protocol/formats/json/writer.h"
#include "tests/fuzz/database.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {
namespace {

storage::Database& stocked_database() {
    // It is left open: at exit, the engine's own statics may be gone before it.
    static storage::Database* const database = [] {
        const Job::Scope unlimited(nullptr);
        auto opened = open_fuzz_database();
        const auto stock = language::Program::parse(
            "save('a', arange(6).reshape(2, 3)); save('w', randn(3, 40, seed=1))\n"
            "save('s', as_sparse(eye(3)), chain='block')");
        opened->write({}, [&](storage::Transaction& transaction) { stock.run(transaction); });
        return opened.release();
    }();
    return *database;
}

}  // namespace

void fuzz(std::string_view input) {
    const auto program = language::Program::parse(input);
    stocked_database().write({.dry_run = true}, [&](storage::Transaction& transaction) {
        read_to_end(*write_json(program.run(transaction).reply, {}));
    });
}

}  // namespace eindb
