#pragma once

// Include this before any Highway header. Each instruction set costs one more compilation of a
// *_simd.cpp file, so there are few: the baseline, AVX2 and NEON. Files that are bound by
// arithmetic rather than by memory define EINDB_EXTRA_TARGETS as HWY_AVX3 first.
#ifndef EINDB_EXTRA_TARGETS
#define EINDB_EXTRA_TARGETS 0
#endif

#define HWY_DISABLED_TARGETS \
    (~(HWY_SCALAR | HWY_EMU128 | HWY_NEON | HWY_AVX2 | (EINDB_EXTRA_TARGETS)))
