#pragma once

// A query file is a list of steps, which run in order on one new database. A step is a word and its
// text; lines indented by seven blanks continue the text, and `#` starts a line of comment.
//
//     run      PROGRAM          must succeed
//     query    PROGRAM          is followed by one of these three:
//     gives    TYPE VALUES      exactly; `sparse int8 [[0, 1]]`, or `float32[0, 3] []` with a shape
//     near     TYPE VALUES      within the rounding errors of that dtype
//     fails    CODE "WORDS"     and commits nothing; `at LINE:COLUMN` may follow
//     restart                   closes the database and opens it again
//     blocks   BYTES            the size of tiny blocks, for a file with large tensors
//
// VALUES are nested JSON, with NaN and Infinity, and [re, im] for a complex number. The TYPE `json`
// takes any reply, with its tensors as nested lists.

#include <string>
#include <vector>

namespace eindb::test {

struct Step {
    int line = 0;
    std::string word;
    std::string text;
};

/// Throws if the file cannot be read or its steps are out of order.
std::vector<Step> read_query_file(const std::string& path);

bool is_expectation(const Step& step);

}  // namespace eindb::test
