#include "protocol/language/program.h"

#include "tests/support/catch.h"

namespace eindb::language {

TEST_CASE("may_write tells locals from stored tensors") {
    for (const char* writer :
         {"w += 1", "w[0][1] = 1", "x, w[0] = 1, 2", "db['w'] = 1", "[save(n, 1) for n in 'ab']",
          "np.append('w', 1)", "f'{drop(\"w\")}'", "if c: w = 0\nw += 1",
          "for i in r: w = 0\nw += 1", "[w for w in r]\nw += 1", "for w[0] in r: pass"}) {
        INFO(writer);
        CHECK(Program::parse(writer).may_write());
    }
    for (const char* reader :
         {"w + 1", "w = 0; w += 1", "rows = []; rows.append(w)", "save = 1; 'drop(w)'",
          "if c: w = 0\nelse: w = 1\nw += 1", "for w in r: w += 1", "a, *b = r; b[0] = a"}) {
        INFO(reader);
        CHECK_FALSE(Program::parse(reader).may_write());
    }
    CHECK_FALSE(Program::parse("w += 1").may_write({{"w", Value()}}));
}

TEST_CASE("a comment is a # outside strings") {
    CHECK(Program::parse("1 # one").has_comment());
    CHECK_FALSE(Program::parse("'#' + f'{1:#x}'").has_comment());
}

TEST_CASE("timestamps follow RFC 3339") {
    constexpr std::int64_t second = 1'000'000;
    CHECK(parse_timestamp("1970-01-01T00:00:00Z") == 0);
    CHECK(parse_timestamp("1969-12-31t23:59:59.5z") == -second / 2);
    CHECK(parse_timestamp("2001-09-09T01:46:40.123456789Z") == 1'000'000'000 * second + 123'456);
    CHECK(parse_timestamp("1970-01-01T05:30:00+05:30") == 0);
    CHECK(parse_timestamp("1970-01-01 01:00:00 01:00") == 0);
    CHECK(parse_timestamp("1970-01-01T00:00:00-01:00") == 3600 * second);
    for (const char* text :
         {"", "2025-01-31", "2025-01-31T12:00:00", "2025-02-29T12:00:00Z", "2025-01-31T24:00:00Z",
          "2025-01-31T12:00:00.Z", "2025-1-31T12:00:00Z", "2025-01-31T12:00:00Z "}) {
        INFO(text);
        CHECK(test::failure_of([&] { parse_timestamp(text); }).starts_with("bad_request"));
    }
}

}  // namespace eindb::language
