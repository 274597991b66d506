#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::cli {

/// Reads standard input by lines: on a terminal with editing, history and completion, and otherwise
/// plainly, with no prompt.
class LineReader {
public:
    struct Completion {
        /// The end of the line that is being completed.
        std::string stem;
        /// What could stand in its place. Each starts with the stem.
        std::vector<std::string> candidates;
    };
    /// Takes the line up to the cursor.
    using Completer = std::function<Completion(std::string_view)>;

    /// History lasts between runs if there is a `history_file`.
    explicit LineReader(std::string history_file = {}, Completer completer = {});
    ~LineReader();

    bool is_interactive() const { return editor_ != nullptr; }

    /// Without the newline; empty at the end of input. Throws `Interrupted` on Ctrl-C.
    std::optional<std::string> read(std::string_view prompt);

private:
    class Editor;
    std::unique_ptr<Editor> editor_;
};

}  // namespace eindb::cli
