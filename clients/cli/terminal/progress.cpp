#include "clients/cli/terminal/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

constexpr const char* clear_line = "\r\033[K";

std::string draw_bar(double share) {
    constexpr std::size_t width = 30;
    share = std::clamp(share, 0.0, 1.0);
    const std::string filled(static_cast<std::size_t>(share * width), '#');
    return fmt::format("[{:-<{}}] {:3.0f}%  ", filled, width, share * 100);
}

}  // namespace

bool ProgressBar::is_due() const {
    static const bool has_terminal = isatty(STDERR_FILENO) != 0;
    return has_terminal && Clock::now() >= next_draw_;
}

void ProgressBar::clear() {
    if (std::exchange(drawn_, false)) std::fputs(clear_line, stderr);
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total) {
    if (done == 0 || !is_due()) return;
    const auto bytes = static_cast<double>(done);
    draw(fmt::format("{}{}  {}/s", total > 0 ? draw_bar(bytes / static_cast<double>(total)) : "",
                     byte_size(done), byte_size(static_cast<std::uint64_t>(bytes / seconds()))));
}

void ProgressBar::show_work(bool is_waiting, std::string_view pass, std::optional<double> share) {
    draw(fmt::format("{} {}{:.0f} s", is_waiting ? "waiting" : "computing",
                     share ? fmt::format("pass {} {}", printable(pass), draw_bar(*share)) : "",
                     seconds()));
}

double ProgressBar::seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
}

void ProgressBar::draw(const std::string& line) {
    std::fputs((clear_line + line).c_str(), stderr);
    drawn_ = true;
    next_draw_ = Clock::now() + std::chrono::milliseconds(100);
}

}  // namespace eindb::cli
