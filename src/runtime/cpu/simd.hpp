#pragma once

// Include this before any header of Highway.
//
// Kernels are compiled for AVX-512, AVX2 and a baseline, or for NEON. Every other target would cost
// build time and gain nothing, or has vectors whose length is no constant. Naming what stays, and
// not what goes, works with every release of Highway.

#if defined(__x86_64__)
// Bit 14 is SSE2, in the releases that have it.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | (1LL << 14) | HWY_EMU128 | HWY_SCALAR))
#elif defined(__aarch64__)
// Every such processor has NEON, so nothing is dispatched. Only the second macro keeps
// Highway 1.0.3 from asking GCC for the AES instructions, which implicit constructors would then
// lack.
#define HWY_COMPILE_ONLY_STATIC
#define TOOLCHAIN_MISS_SYS_AUXV_H
// Bit 29 is NEON without the AES instructions, in the releases that have it.
#define HWY_DISABLED_TARGETS (~(HWY_NEON | (1LL << 29) | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_DISABLED_TARGETS (~(HWY_EMU128 | HWY_SCALAR))
#endif

#include <hwy/targets.h>
