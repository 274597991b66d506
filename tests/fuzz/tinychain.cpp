// TinyChain's op graphs, run beside one installed service and never committed.

#include "protocol/tinychain/adapter.h"
#include "tests/fuzz/database.h"
#include "tests/fuzz/fuzz.h"

namespace eindb {
namespace {

constexpr const char* definition = R"({"/service/s": {
  "x": {"/state/chain/block": [{"/state/collection/tensor/dense":
        [[{"/state/scalar/value/number/int/32": {}}, [2, 3]]]}]},
  "set": {"/state/scalar/op/put": ["k", "v", [["r", {"$self/x": [{"$k": []}, {"$v": []}]}]]]}}})";

void answer(storage::Database& database, const tinychain::ParsedRequest& request) {
    database.write({.dry_run = request.is_hypothetical()}, [&](storage::Transaction& transaction) {
        tinychain::BackendOver backend(transaction);
        read_to_end(*request.run(backend, 1).content);
    });
}

storage::Database& database_with_service() {
    // It is left open: at exit, the engine's own statics may be gone before it.
    static storage::Database* const database = [] {
        const Job::Scope unlimited(nullptr);
        auto opened = open_fuzz_database();
        answer(*opened, {tinychain::Verb::put, "/service", R"("s")", "false"});
        answer(*opened, {tinychain::Verb::put, "/service/s", R"("1")", definition});
        return opened.release();
    }();
    return *database;
}

}  // namespace

void fuzz(std::string_view input) {
    // A graph can ask for an internal error, which is then no finding.
    for (const std::string_view kind : {"unknown", "internal_error"}) {
        if (input.find(kind) != std::string_view::npos) return;
    }
    answer(database_with_service(),
           {tinychain::Verb::post, "/transact/hypothetical", std::nullopt, std::string(input)});
}

}  // namespace eindb
