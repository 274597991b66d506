#include "tests/queries/runner/query_file.h"

#include <algorithm>
#include <fstream>

#include "core/base/error.h"

namespace eindb::test {
namespace {

constexpr std::string_view continuation = "       ";

void check_order(const std::string& path, const std::vector<Step>& steps) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        const bool is_answered = i + 1 < steps.size() && is_expectation(steps[i + 1]);
        const bool is_valid =
            step.word == "query" ? is_answered
            : is_expectation(step)
                ? i > 0 && steps[i - 1].word == "query"
                : step.word == "run" || step.word == "restart" || step.word == "blocks";
        if (!is_valid) {
            fail(ErrorCode::syntax_error, "{}:{}: '{}' is unknown, out of place or unanswered",
                 path, step.line, step.word);
        }
    }
}

}  // namespace

bool is_expectation(const Step& step) {
    return step.word == "gives" || step.word == "near" || step.word == "fails";
}

std::vector<Step> read_query_file(const std::string& path) {
    std::ifstream file(path);
    if (!file) fail(ErrorCode::not_found, "cannot read {}", path);
    std::vector<Step> steps;
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
        if (line.empty() || line.starts_with('#')) continue;
        if (line.starts_with(continuation) && !steps.empty()) {
            steps.back().text += "\n" + line.substr(continuation.size());
            continue;
        }
        const std::size_t word_end = std::min(line.find(' '), line.size());
        const std::size_t text = std::min(line.find_first_not_of(' ', word_end), line.size());
        steps.push_back({number, line.substr(0, word_end), line.substr(text)});
    }
    check_order(path, steps);
    return steps;
}

}  // namespace eindb::test
