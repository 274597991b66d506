#pragma once

// Running a program, be it sent or stored, and replying with its result.

#include "server/routes/common/database_handle.h"
#include "server/routes/common/form.h"
#include "server/routes/common/parameters.h"

namespace eindb::server {
namespace parameter {

inline constexpr UrlParameter discard{"discard", Kind::flag,
                                      "Computes the reply and sends only its types."};
inline constexpr UrlParameter discard_locals{"discard_locals", Kind::flag,
                                             "Leaves the locals of the context as they were."};
inline constexpr UrlParameter explain{"explain", Kind::flag,
                                      "Gives the plan and computes nothing."};

}  // namespace parameter

/// Those that every route that runs a program takes.
inline UrlParameters running_parameters() {
    namespace p = parameter;
    return UrlParameters{&p::dry_run, &p::explain, &p::message, &p::isolation} +
           encoding_parameters() + reading_parameters();
}

struct Query {
    language::Program program;
    language::RunOptions options;
    TableHeaders headers{};
    /// Warnings tell of the program's lines and names.
    bool gives_warnings = true;
};

class QueryRunner {
public:
    /// Checks the URL's parameters and joins its transaction, so make it before reading the body.
    explicit QueryRunner(Request& request);

    void answer(const Query& query) const;

private:
    Request* request_;
    EncodeOptions encoding_;
    bool is_in_past_;
    DatabaseHandle database_;
};

}  // namespace eindb::server
