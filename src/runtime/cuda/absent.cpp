// Takes the place of the CUDA runtime in a build without CUDA.

#include "numkiln/error.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::cuda {
namespace {

constexpr const char* kReason =
    "this build has no CUDA; build again with nvcc 12 or later on the PATH";

}  // namespace

const Inventory& inventory() {
  static const Inventory kNone{{}, kReason};
  return kNone;
}

std::unique_ptr<runtime::Context> open_context(int /*index*/, void* /*stream*/) {
  throw DeviceError(kReason);
}

std::unique_ptr<runtime::Context> open_side_context(int /*index*/) { throw DeviceError(kReason); }

void hand_over(const Array& /*array*/, void* /*consumer*/) { throw DeviceError(kReason); }

void add_package_directory(const std::filesystem::path& /*directory*/) {}

}  // namespace numkiln::cuda
