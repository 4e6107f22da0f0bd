#include "runtime/cuda/compiler.hpp"

#include "runtime/cuda/copy.hpp"
#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

cuda::KernelSpec some_kernel() {
  return cuda::copy_kernel(DType::kInt8, DType::kFloat32, true).spec;
}

TEST(Compiler, TheCacheKeyChangesWithAllThatTheBinaryDependsOn) {
  const std::string key = cache_key(prepare(some_kernel(), 90), "H100, driver 13000");
  EXPECT_EQ(key, cache_key(prepare(some_kernel(), 90), "H100, driver 13000"));
  EXPECT_NE(key, cache_key(prepare(some_kernel(), 90), "H100, driver 13010"));
  EXPECT_NE(key, cache_key(prepare(some_kernel(), 80), "H100, driver 13000"));
  const cuda::KernelSpec other = cuda::copy_kernel(DType::kInt16, DType::kFloat32, true).spec;
  EXPECT_NE(key, cache_key(prepare(other, 90), "H100, driver 13000"));

  // This file is included only through another.
  std::vector files(runtime::embedded_sources().begin(), runtime::embedded_sources().end());
  std::ranges::find(files, "runtime/device/basics.hpp", &runtime::SourceFile::name)->text =
      "// new";
  EXPECT_NE(key, cache_key(prepare(some_kernel(), 90, files), "H100, driver 13000"));
}

TEST(Compiler, AKernelThatTakesOtherArgumentsDoesNotCompile) {
  cuda::KernelSpec wrong_type = some_kernel();
  wrong_type.argument_type = "int";
  EXPECT_THAT([&] { compile(prepare(wrong_type, 90)); },
              fails_with<DeviceError>("static assertion"));
  cuda::KernelSpec wrong_size = some_kernel();
  wrong_size.argument_size += 8;
  EXPECT_THAT([&] { compile(prepare(wrong_size, 90)); },
              fails_with<DeviceError>("static assertion"));
}

TEST(Compiler, AnOldGpuIsRefused) {
  EXPECT_THAT([] { prepare(some_kernel(), 70); },
              fails_with<DeviceError>("sm_75 or later, but is sm_70"));
}

}  // namespace
}  // namespace numkiln::testing
