// Measured on an H200 with bench/tune_solve. A thread for each system wins for as long as the
// system fits in registers; after that, the fewest lanes that leave room for a dozen warps.

#include "linalg/cuda/tuning.hpp"

#include <algorithm>
#include <span>

namespace numkiln::linalg {
namespace {

struct Range {
  int last_order;
  Tuning tuning;
};

constexpr Tuning by_thread(int tiles_per_warp) {
  return {.lanes = 1, .warps_per_block = 4, .tiles_per_warp = tiles_per_warp};
}

constexpr Tuning by_lanes(int lanes, int resident_warps, int most_whole_rows) {
  return {.lanes = lanes, .resident_warps = resident_warps, .most_whole_rows = most_whole_rows};
}

// clang-format off
constexpr Range kFloat32[] = {
    {1, by_thread(2)},
    {14, by_thread(1)},
    {16, by_lanes(8, 28, 16)},
    {24, by_lanes(8, 20, 16)},
    {32, by_lanes(8, 12, 16)}};

constexpr Range kFloat64[] = {
    {1, by_thread(2)},
    {10, by_thread(1)},
    {12, by_lanes(4, 16, 8)},
    {16, by_lanes(8, 20, 16)},
    {22, by_lanes(8, 12, 16)},
    {32, by_lanes(16, 12, 16)}};

constexpr Range kComplex64[] = {
    {1, by_thread(2)},
    {10, by_thread(1)},
    {12, by_lanes(4, 16, 8)},
    {14, by_lanes(8, 20, 16)},
    {16, by_lanes(8, 20, 8)},
    {22, by_lanes(8, 12, 16)},
    {24, by_lanes(8, 10, 8)},
    {32, by_lanes(16, 12, 16)}};

constexpr Range kComplex128[] = {
    {7, by_thread(1)},
    {8, by_lanes(4, 20, 8)},
    {12, by_lanes(8, 16, 16)},
    {16, by_lanes(8, 12, 8)},
    {24, by_lanes(16, 12, 16)},
    {32, by_lanes(32, 12, 16)}};
// clang-format on

std::span<const Range> ranges_for(DType dtype) {
  switch (dtype) {
    case DType::kFloat32: return kFloat32;
    case DType::kFloat64: return kFloat64;
    case DType::kComplex64: return kComplex64;
    default: return kComplex128;
  }
}

}  // namespace

Tuning tuning_for(DType dtype, int order) {
  const std::span<const Range> ranges = ranges_for(dtype);
  return std::ranges::lower_bound(ranges, order, {}, &Range::last_order)->tuning;
}

}  // namespace numkiln::linalg
