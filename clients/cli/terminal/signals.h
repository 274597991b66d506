#pragma once

#include <array>
#include <csignal>

namespace eindb::cli {

/// While one exists, SIGINT, SIGTERM and SIGHUP interrupt system calls instead of ending the
/// process, so that a command can tidy up. They do so again each second until the last trap goes,
/// when SIGTERM and SIGHUP take effect.
class SignalTrap {
public:
    SignalTrap();
    SignalTrap(const SignalTrap&) = delete;
    SignalTrap& operator=(const SignalTrap&) = delete;
    ~SignalTrap();

    /// Whether a signal has come since the oldest living trap was set.
    static bool sprung();

private:
    std::array<struct sigaction, 3> previous_{};
};

}  // namespace eindb::cli
