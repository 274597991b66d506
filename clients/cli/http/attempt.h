#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clients/cli/terminal/progress.h"

namespace eindb::cli {

/// One sending of a request: what it takes beyond the request, and what became of it.
struct Attempt {
    /// Each is "Name: value".
    std::vector<std::string> headers{};
    /// Called when it is time to draw the bar, and no answer has begun.
    std::function<void(ProgressBar&)> show_work{};
    /// For a small request about another one. It then goes on after Ctrl-C.
    std::optional<std::chrono::seconds> time_limit{};

    bool was_sent = false;
    /// Of the answer; 0 unless all of its head came.
    long status = 0;
    /// Whether the answer is the one that the server gave to an earlier copy.
    bool is_replayed = false;
    /// Whether any of the body has gone to the sink.
    bool has_delivered = false;
};

}  // namespace eindb::cli
