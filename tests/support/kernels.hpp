#pragma once

// GPUs to plan and compile for without having one.

#include <gtest/gtest.h>

#include "core/arithmetic.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::testing {

inline const cuda::Properties kHopper{"H100", 90, 132, 227 * 1024, 80000 * kMiB};
inline const cuda::Properties kTuring{"T4", 75, 40, 64 * 1024, 16000 * kMiB};

/// The kernel compiles without a warning. Only a build with CUDA can call this.
inline void expect_clean(const cuda::KernelSpec& spec, const cuda::Properties& gpu) {
  const cuda::Compiled compiled = cuda::compile(cuda::prepare(spec, gpu.capability));
  EXPECT_EQ(compiled.log, "") << cuda::source_of(spec);
  EXPECT_TRUE(compiled.cubin.starts_with("\177ELF"));
}

}  // namespace numkiln::testing
