#include "spamm/cuda/kernels.hpp"

#include <algorithm>

namespace numkiln::tiled {
namespace {

constexpr int kAmpere = 80;
constexpr int kHopper = 90;

cuda::Constant size_constant(DType dtype) { return {"kSize", static_cast<int>(size_of(dtype))}; }

/// The split loses what lies below 2^-134, rounds the largest numbers up to infinity, and turns
/// infinity into NaN.
bool splits_well(const Traits& traits) {
  constexpr double kLeastNorm = 0x1p-60;
  constexpr double kMostNorm = 0x1p127;
  return traits.is_finite && traits.largest > kLeastNorm && traits.largest < kMostNorm;
}

Core core_for(const cuda::Properties& gpu, DType dtype) {
  if (dtype == DType::kFloat16) return Core::kTensorHalves;
  return dtype == DType::kFloat64 && gpu.capability >= kAmpere ? Core::kTensorDoubles : Core::kFma;
}

}  // namespace

cuda::Kernel<Combination> combine_kernel(DType dtype, bool is_copy, bool stores) {
  return {"spamm/cuda/combine.cuh",
          "combine",
          {size_constant(dtype), {"kIsCopy", is_copy ? 1 : 0}, {"kStores", stores ? 1 : 0}}};
}

cuda::Kernel<Discs> discs_kernel(DType dtype) {
  return {"spamm/cuda/discs.cuh", "find_discs", {size_constant(dtype)}};
}

cuda::Kernel<Surveying> survey_kernel() { return {"spamm/cuda/survey.cuh", "survey", {}}; }

cuda::Kernel<Surveying> totalling_kernel() {
  return {"spamm/cuda/survey.cuh", "total_tallies", {}};
}

cuda::Kernel<Listing> listing_kernel() { return {"spamm/cuda/list_steps.cuh", "list_steps", {}}; }

cuda::Kernel<Splitting> choose_split_tiles_kernel() {
  return {"spamm/cuda/split.cuh", "choose_split_tiles", {size_constant(DType::kFloat32)}};
}

cuda::Kernel<Splitting> split_tiles_kernel() {
  return {"spamm/cuda/split.cuh", "split_tiles", {size_constant(DType::kFloat32)}};
}

Method method_for(const cuda::Properties& gpu, const Product& product) {
  if (gpu.capability != kHopper || product.a.tiles == 0 || product.b.tiles == 0)
    return Method::kWarps;
  if (product.dtype == DType::kFloat16) {
    const Multiplication& work = product.multiplication;
    return work.a.tiles.is_packed || work.b.tiles.is_packed ? Method::kWarpgroups : Method::kPanels;
  }
  const bool splits =
      product.dtype == DType::kFloat32 && splits_well(product.a) && splits_well(product.b);
  return splits ? Method::kWarpgroups : Method::kWarps;
}

cuda::Kernel<HopperMultiplication> warpgroups_kernel(DType dtype) {
  return {
      "spamm/cuda/multiply_by_warpgroups.cuh", "multiply_by_warpgroups", {size_constant(dtype)}};
}

cuda::Kernel<HopperMultiplication> squares_kernel() {
  return {"spamm/cuda/list_squares.cuh", "list_squares", {}};
}

cuda::Kernel<HopperMultiplication> panels_kernel() {
  return {"spamm/cuda/multiply_panels.cuh", "multiply_panels", {size_constant(DType::kFloat16)}};
}

WarpsKernel warps_kernel(const cuda::Properties& gpu, DType dtype, bool shares_outputs) {
  constexpr int kMostStages = 4;
  const Core core = core_for(gpu, dtype);
  const int bytes = stage_bytes(core, static_cast<int>(size_of(dtype)));
  // Before sm_80 a copy does not run beside the arithmetic, but another thread block does.
  const int stages =
      gpu.capability < kAmpere ? 1 : std::clamp(gpu.shared_bytes_per_block / bytes, 1, kMostStages);
  return {{"spamm/cuda/multiply_by_warps.cuh",
           "multiply_by_warps",
           {size_constant(dtype),
            {"kCore", static_cast<int>(core)},
            {"kStages", stages},
            {"kSharesOutputs", shares_outputs ? 1 : 0},
            {"kCapability", gpu.capability}}},
          stages * bytes};
}

int halvings_for(const cuda::Properties& gpu, Int64 outputs) {
  int halvings = 0;
  while (halvings < kMostHalvings && outputs << (halvings + 1) <= gpu.multiprocessors) ++halvings;
  return halvings;
}

}  // namespace numkiln::tiled
