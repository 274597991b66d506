#include "clients/cli/terminal/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

constexpr const char* kClearLine = "\r\033[K";

std::string draw_bar(std::uint64_t done, std::uint64_t total) {
    constexpr std::size_t width = 30;
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    const std::string filled(static_cast<std::size_t>(share * width), '#');
    return fmt::format("[{:-<{}}] {:3.0f}%  ", filled, width, share * 100);
}

}  // namespace

ProgressBar::~ProgressBar() {
    if (drawn_) std::fputs(kClearLine, stderr);
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total) {
    const Clock::time_point now = Clock::now();
    if (done == 0 || now < next_draw_) return;
    next_draw_ = now + std::chrono::milliseconds(100);
    if (isatty(STDERR_FILENO) == 0) return;

    const double seconds = std::chrono::duration<double>(now - start_).count();
    const auto rate = static_cast<std::uint64_t>(static_cast<double>(done) / seconds);
    const std::string line =
        fmt::format("{}{}{}  {}/s", kClearLine, total > 0 ? draw_bar(done, total) : "",
                    byte_size(done), byte_size(rate));
    std::fputs(line.c_str(), stderr);
    drawn_ = true;
}

}  // namespace eindb::cli
