#include "clients/cli/http/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "clients/cli/terminal/failure.h"

namespace eindb::cli {

namespace {

/// So that replacing a symbolic link's file keeps the link.
std::string follow_links(const std::string& path) {
    std::array<char, PATH_MAX> resolved{};
    return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

/// As any filter does when its reader, such as head(1), has seen enough. libcurl ignores the
/// signal.
void end_quietly() {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
}

}  // namespace

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY)) {
    if (descriptor_ < 0) throw system_failure("open", path_);
    start_ = lseek(descriptor_, 0, SEEK_CUR);
}

InputFile::~InputFile() { close(descriptor_); }

std::optional<std::uint64_t> InputFile::size() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return status.st_size - lseek(descriptor_, 0, SEEK_CUR);
}

std::size_t InputFile::read(std::span<char> buffer) {
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    if (count < 0) throw system_failure("read", path_);
    return static_cast<std::size_t>(count);
}

std::string InputFile::read_all() {
    std::string text;
    std::array<char, 4096> buffer{};
    while (const std::size_t count = read(buffer)) text.append(buffer.data(), count);
    return text;
}

bool InputFile::rewind() { return size() && lseek(descriptor_, start_, SEEK_SET) == start_; }

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    struct stat status{};
    const bool exists = stat(path_.c_str(), &status) == 0;
    if (path_ == "-") {
        std::fflush(stdout);
        descriptor_ = dup(STDOUT_FILENO);
    } else if (exists && !S_ISREG(status.st_mode)) {
        descriptor_ = open(path_.c_str(), O_WRONLY);
    } else {
        path_ = follow_links(path_);
        const std::string folder = path_.substr(0, path_.rfind('/') + 1);
        draft_ = fmt::format("{}.eindb-{}.part", folder, getpid());
        const mode_t mode = exists ? status.st_mode & 0777U : 0666U;
        descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode);
    }
    if (descriptor_ < 0) throw system_failure("write", path_);
}

OutputFile::~OutputFile() {
    close(descriptor_);
    if (!draft_.empty()) unlink(draft_.c_str());
}

bool OutputFile::is_terminal() const { return isatty(descriptor_) != 0; }

void OutputFile::write(std::string_view bytes) {
    while (!bytes.empty() && !SignalTrap::sprung()) {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno == EPIPE) end_quietly();
        if (count < 0) throw system_failure("write", path_ == "-" ? "the output" : path_);
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    if (!bytes.empty()) throw Interrupted("interrupted");
}

void OutputFile::finish() {
    if (draft_.empty()) return;
    // Without the sync, a crash could leave an empty file where last night's backup was.
    if (fsync(descriptor_) != 0 || std::rename(draft_.c_str(), path_.c_str()) != 0) {
        throw system_failure("write", path_);
    }
    draft_.clear();
}

}  // namespace eindb::cli
