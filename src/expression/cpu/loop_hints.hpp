#pragma once

// Before a loop in which no iteration depends on another. That holds for a step, whose result is
// one of its arguments exactly or not at all.
#if defined(__clang__)
// Some steps, such as dividing integers, have no vector form.
#pragma clang diagnostic ignored "-Wpass-failed"
#define NUMKILN_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define NUMKILN_INDEPENDENT _Pragma("GCC ivdep")
#endif
