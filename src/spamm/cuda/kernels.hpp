#pragma once

// Which specialisation of each kernel serves a call. These are pure functions.

#include "runtime/cuda/context.hpp"
#include "spamm/backends.hpp"
#include "spamm/cuda/arguments.hpp"

namespace numkiln::tiled {

cuda::Kernel<Combination> combine_kernel(DType dtype, bool is_copy, bool stores);
cuda::Kernel<Discs> discs_kernel(DType dtype);

cuda::Kernel<Surveying> survey_kernel();
cuda::Kernel<Surveying> totalling_kernel();
cuda::Kernel<Listing> listing_kernel();

cuda::Kernel<Splitting> choose_split_tiles_kernel();
cuda::Kernel<Splitting> split_tiles_kernel();

/// The kernel that multiplies.
enum class Method : std::uint8_t { kWarps, kWarpgroups, kPanels };
Method method_for(const cuda::Properties& gpu, const Product& product);

cuda::Kernel<HopperMultiplication> warpgroups_kernel(DType dtype);
cuda::Kernel<HopperMultiplication> squares_kernel();
cuda::Kernel<HopperMultiplication> panels_kernel();

struct WarpsKernel {
  cuda::Kernel<Multiplication> kernel;
  int shared_bytes;
};
WarpsKernel warps_kernel(const cuda::Properties& gpu, DType dtype, bool shares_outputs);

/// How often so many outputs are halved: until they would outnumber the multiprocessors.
int halvings_for(const cuda::Properties& gpu, Int64 outputs);

}  // namespace numkiln::tiled
