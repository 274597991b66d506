// test_queries [--once] FILE...
//
// Runs query files on the real storage, with default and with tiny blocks, on each instruction set
// that this machine has; and then in tiles. --once takes only default blocks and the best
// instruction set.

#include <hwy/targets.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/kernels/gemm.h"
#include "core/memory/cache.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"
#include "core/value/tensors_in.h"
#include "protocol/formats/json/writer.h"
#include "protocol/language/program.h"
#include "storage/database.h"
#include "tests/queries/runner/expectation.h"
#include "tests/queries/runner/tiling_catalog.h"

namespace eindb::test {
namespace {

constexpr Index tiny_block_bytes = 32;
/// Only a step that hangs comes near this.
constexpr double patience_seconds = 600;

struct InstructionSet {
    std::string name;
    std::int64_t targets = 0;
};

/// The best first.
std::vector<InstructionSet> instruction_sets() {
    const std::int64_t supported = hwy::SupportedTargets();
    const std::int64_t baseline = supported & (HWY_SCALAR | HWY_EMU128 | HWY_NEON);
    std::vector<InstructionSet> sets;
    if ((supported & HWY_AVX3) != 0) sets.push_back({"AVX-512", baseline | HWY_AVX2 | HWY_AVX3});
    if ((supported & HWY_AVX2) != 0) sets.push_back({"AVX2", baseline | HWY_AVX2});
    sets.push_back({"baseline", baseline});
    return sets;
}

enum class Blocks : std::uint8_t { rows, tiles };

class ScratchDatabase {
public:
    explicit ScratchDatabase(Blocks blocks)
        : blocks_(blocks),
          folder_(std::filesystem::temp_directory_path() / "eindb-queries-XXXXXX") {
        ensure(mkdtemp(folder_.data()) != nullptr, "a temporary folder can be made");
        restart();
    }
    ~ScratchDatabase() {
        database_.reset();
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }
    ScratchDatabase(const ScratchDatabase&) = delete;
    ScratchDatabase& operator=(const ScratchDatabase&) = delete;

    void restart() {
        database_.reset();
        cache::clear();
        database_ = storage::Database::open({.folder = folder_});
    }

    /// As the server does it: a program that seems not to write gets a view that refuses to.
    void run(const std::string& text, const std::function<void(const Value&)>& use_reply) {
        Job job;
        job.limit_to(patience_seconds);
        const Job::Scope scope(&job);
        const language::Program program = language::Program::parse(text);
        const language::RunOptions options{.seed = ++runs_};
        const auto body = [&](storage::Transaction& transaction) {
            TilingCatalog tiling(transaction);
            const language::Outcome outcome = program.run(
                blocks_ == Blocks::tiles ? static_cast<Catalog&>(tiling) : transaction, options);
            try {
                use_reply(outcome.reply);
            } catch (Error& error) {
                error.locate(outcome.position);
                throw;
            }
        };
        if (program.may_write()) {
            database_->write({}, body);
        } else {
            body(*database_->read({}));
        }
    }

private:
    Blocks blocks_;
    std::string folder_;
    std::unique_ptr<storage::Database> database_;
    std::uint64_t runs_ = 0;
};

/// What happened, if that is not what `expectation` says.
std::optional<std::string> run_step(ScratchDatabase& database, const Step& step,
                                    const Step& expectation) {
    std::optional<std::string> surprise;
    try {
        database.run(step.text, [&](const Value& reply) {
            if (is_expectation(expectation)) {
                surprise = check_reply(expectation, reply);
                return;
            }
            for (const TensorPtr& tensor : plan(tensors_in(reply))) discard(tensor);
        });
    } catch (const Error& error) {
        return check_error(expectation, error);
    } catch (const std::exception& error) {
        return fmt::format("the exception \"{}\"", error.what());
    }
    return surprise;
}

/// Returns the number of steps that failed.
int run_steps(const std::string& path, const std::vector<Step>& steps, const std::string& setup,
              Blocks blocks) {
    ScratchDatabase database(blocks);
    int failures = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        if (step.word == "restart") database.restart();
        if (step.word != "run" && step.word != "query") continue;
        const Step expectation = step.word == "query" ? steps[i + 1] : Step{.text = "success"};
        if (const auto surprise = run_step(database, step, expectation)) {
            fmt::print("{}:{} ({})\n    {}\n  expected {}\n  got      {:.1000}\n", path, step.line,
                       setup, step.text, expectation.text, *surprise);
            ++failures;
        }
    }
    return failures;
}

/// Stops after the first setup that fails, since the others would only repeat its failures.
bool run_file(const std::string& path, const std::vector<InstructionSet>& sets, bool once) {
    const std::vector<Step> steps = read_query_file(path);
    Index tiny = tiny_block_bytes;
    for (const Step& step : steps) {
        if (step.word == "blocks") tiny = std::stoll(step.text);
    }
    const auto passes = [&](const InstructionSet& set, Index block_bytes, Blocks blocks) {
        hwy::SetSupportedTargetsForTest(set.targets);
        hwy::GetChosenTarget().DeInit();
        configure({.memory_bytes = std::size_t{1} << 30U, .block_bytes = block_bytes});
        const std::string setup = fmt::format("{}, blocks of {}{}", set.name, block_bytes,
                                              blocks == Blocks::tiles ? ", tiles" : "");
        const int failures = run_steps(path, steps, setup, blocks);
        if (failures > 0) fmt::print("{}: {} failed\n", path, failures);
        return failures == 0;
    };
    for (const InstructionSet& set : sets) {
        if (!passes(set, Settings{}.block_bytes, Blocks::rows)) return false;
        if (once) return true;
        if (!passes(set, tiny, Blocks::rows)) return false;
    }
    return passes(sets.front(), tiny, Blocks::tiles);
}

int run_files(std::vector<std::string> arguments) {
    const bool once = std::erase(arguments, "--once") > 0;
    if (arguments.empty()) fail(ErrorCode::bad_request, "usage: test_queries [--once] FILE...");
    check_blas();
    const std::vector<InstructionSet> sets = instruction_sets();
    std::size_t passed = 0;
    for (const std::string& path : arguments) passed += run_file(path, sets, once) ? 1 : 0;
    fmt::print("{} of {} files passed\n", passed, arguments.size());
    return passed == arguments.size() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace eindb::test

int main(int argc, char** argv) {
    try {
        std::setvbuf(stdout, nullptr, _IOLBF, 0);
        return eindb::test::run_files({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
