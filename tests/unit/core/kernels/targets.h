#pragma once

#include <hwy/targets.h>

#include <cstdint>

#include "tests/support/catch.h"

namespace eindb::test {

/// Runs `check` with the kernels of each instruction set that this machine has.
template <class Check>
void on_each_target(const Check& check) {
    struct Restore {
        ~Restore() { hwy::SetSupportedTargetsForTest(0); }
    } const restore;
    const std::int64_t supported = hwy::SupportedTargets();
    const std::int64_t baseline = supported & (HWY_SCALAR | HWY_EMU128 | HWY_NEON);
    for (const std::int64_t extra : {0LL, HWY_AVX2, HWY_AVX3}) {
        if ((supported & extra) != extra) continue;
        INFO("target " << (extra == 0 ? "baseline" : hwy::TargetName(extra)));
        hwy::SetSupportedTargetsForTest(baseline | extra);
        hwy::GetChosenTarget().DeInit();
        check();
    }
}

}  // namespace eindb::test
