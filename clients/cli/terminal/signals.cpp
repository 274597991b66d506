#include "clients/cli/terminal/signals.h"

#include <unistd.h>

#include <atomic>
#include <cstddef>

namespace eindb::cli {

namespace {

constexpr std::array trapped_signals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> trapped_signal = 0;
std::atomic<int> living_traps = 0;

/// A signal interrupts only a call that is under way, so an alarm follows it for the next one.
void keep_interrupting(int /*signal*/) {
    if (living_traps > 0) alarm(1);
}

void note_signal(int signal) {
    struct sigaction action{};
    action.sa_handler = keep_interrupting;
    sigaction(SIGALRM, &action, nullptr);
    keep_interrupting(signal);
    trapped_signal = signal;
}

}  // namespace

SignalTrap::SignalTrap() {
    if (living_traps++ == 0) trapped_signal = 0;
    struct sigaction action{};
    action.sa_handler = note_signal;
    for (std::size_t i = 0; i < trapped_signals.size(); ++i) {
        sigaction(trapped_signals[i], nullptr, &previous_[i]);
        // What nohup ignores stays ignored.
        if (previous_[i].sa_handler != SIG_IGN) sigaction(trapped_signals[i], &action, nullptr);
    }
}

SignalTrap::~SignalTrap() {
    for (std::size_t i = 0; i < trapped_signals.size(); ++i) {
        sigaction(trapped_signals[i], &previous_[i], nullptr);
    }
    if (--living_traps > 0 || !sprung()) return;
    alarm(0);
    if (trapped_signal != SIGINT) std::raise(trapped_signal);
}

bool SignalTrap::sprung() { return trapped_signal != 0; }

}  // namespace eindb::cli
