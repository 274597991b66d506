#include "clients/cli/terminal/line_reader.h"

#include <fmt/format.h>
#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <thread>
#include <utility>

#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/signals.h"
#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

/// The longest start that sorted `words` share, in whole characters.
std::string shared_start(const std::vector<std::string>& words) {
    std::size_t count = 0;
    while (first_characters(words.front(), count) != words.front() &&
           words.back().starts_with(first_characters(words.front(), count + 1))) {
        ++count;
    }
    return std::string(first_characters(words.front(), count));
}

/// libedit catches a signal and sends it to the process again, where one of OpenBLAS's threads may
/// take it. So the trap can spring a moment after the editor has returned.
void await_signal() {
    for (int waits = 0; waits < 1000 && !SignalTrap::sprung(); ++waits)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void list_candidates(const std::vector<std::string>& words) {
    constexpr std::size_t most = 100;
    constexpr std::size_t columns = 4;
    Table rows;
    for (std::size_t i = 0; i < std::min(words.size(), most); ++i) {
        if (i % columns == 0) rows.emplace_back();
        rows.back().push_back(words[i]);
    }
    fmt::print("\n");
    print_table(rows);
    if (words.size() > most) fmt::print("and {} more\n", words.size() - most);
}

}  // namespace

class LineReader::Editor {
public:
    Editor(std::string history_file, Completer completer)
        : history_file_(std::move(history_file)), completer_(std::move(completer)) {
        history(history_.get(), &event_, H_SETSIZE, 1000);
        history(history_.get(), &event_, H_SETUNIQUE, 1);
        if (!history_file_.empty()) history(history_.get(), &event_, H_LOAD, history_file_.c_str());

        EditLine* line = line_.get();
        el_set(line, EL_CLIENTDATA, this);
        el_set(line, EL_PROMPT, &Editor::on_prompt);
        el_set(line, EL_EDITOR, "emacs");
        el_set(line, EL_SIGNAL, 1);
        el_set(line, EL_HIST, history, history_.get());
        // The narrow form leaks its copies of the strings.
        el_wset(line, EL_ADDFN, L"complete", L"Complete a name", &Editor::on_tab);
        el_set(line, EL_BIND, "^I", "complete", nullptr);
        el_set(line, EL_BIND, "^R", "em-inc-search-prev", nullptr);
        el_set(line, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
        el_set(line, EL_BIND, "\033[3~", "ed-delete-next-char", nullptr);
        el_source(line, nullptr);
    }

    std::optional<std::string> read(std::string_view prompt) {
        prompt_ = prompt;
        const SignalTrap trap;
        int length = 0;
        const char* typed = el_gets(line_.get(), &length);
        if (typed == nullptr || SignalTrap::sprung()) {
            if (length < 0 && errno == EINTR) await_signal();
            fmt::print("\n");
            if (SignalTrap::sprung()) throw Interrupted("interrupted");
            return std::nullopt;
        }
        std::string line = typed;
        if (line.ends_with('\n')) line.pop_back();
        if (!trim(line).empty()) remember(line);
        return line;
    }

private:
    static Editor& of(EditLine* line) {
        void* editor = nullptr;
        el_get(line, EL_CLIENTDATA, &editor);
        return *static_cast<Editor*>(editor);
    }

    static char* on_prompt(EditLine* line) { return of(line).prompt_.data(); }

    static unsigned char on_tab(EditLine* line, int /*key*/) {
        const LineInfo* info = el_line(line);
        try {
            return of(line).complete(std::string_view(info->buffer, info->cursor));
        } catch (const std::exception&) {
            return SignalTrap::sprung() ? CC_EOF : CC_ERROR;
        }
    }

    unsigned char complete(std::string_view typed) {
        if (trim(typed).empty()) return insert("    ");
        if (!completer_) return CC_ERROR;
        auto [stem, words] = completer_(typed);
        std::sort(words.begin(), words.end());
        words.erase(std::unique(words.begin(), words.end()), words.end());
        if (words.empty()) return CC_ERROR;

        const std::string addition = shared_start(words).substr(stem.size());
        if (!addition.empty()) return insert(addition);
        if (words.size() > 1) list_candidates(words);
        return words.size() > 1 ? CC_REDISPLAY : CC_NORM;
    }

    unsigned char insert(const std::string& text) {
        return el_insertstr(line_.get(), text.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
    }

    void remember(const std::string& line) {
        history(history_.get(), &event_, H_ENTER, line.c_str());
        if (!history_file_.empty()) history(history_.get(), &event_, H_SAVE, history_file_.c_str());
    }

    std::string history_file_;
    Completer completer_;
    std::string prompt_;
    HistEvent event_{};
    std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
    std::unique_ptr<EditLine, decltype(&el_end)> line_{el_init("eindb", stdin, stdout, stderr),
                                                       el_end};
};

LineReader::LineReader(std::string history_file, Completer completer) {
    if (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) {
        editor_ = std::make_unique<Editor>(std::move(history_file), std::move(completer));
    }
}

LineReader::~LineReader() = default;

std::optional<std::string> LineReader::read(std::string_view prompt) {
    std::fflush(stdout);
    if (editor_) return editor_->read(prompt);
    std::string line;
    if (!std::getline(std::cin, line)) return std::nullopt;
    if (line.ends_with('\r')) line.pop_back();
    return line;
}

}  // namespace eindb::cli
