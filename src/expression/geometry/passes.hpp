#pragma once

// Runs a measure on resident points. Short vectors take one pass of the element loop. A long one is
// summed in stretches, and those sums again, which keeps both the work parallel and the error low.

#include <cstdint>
#include <vector>

#include "expression/geometry/measures.hpp"
#include "runtime/accelerator.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/job.hpp"

namespace numkiln::expression {

/// The most coordinates that one pass takes from a vector.
inline constexpr std::int64_t kStretch = 16;

/// Where some coordinates of a vector come from.
struct Source {
  enum class Kind : std::uint8_t {
    /// All of them, along the last axis of the next input.
    kRow,
    /// One, from the next input.
    kPlane,
    /// One, from the next scalar.
    kScalar,
  };

  Kind kind;
  /// Which vector of the measure.
  int vector;
};

struct Geometry {
  Measure measure;
  DType dtype = DType::kFloat64;
  /// The coordinates of a vector. Beyond kStretch, every source is a row.
  std::int64_t dimension = 0;
  std::vector<Source> sources{};
  /// As `dtype`.
  std::vector<std::uint64_t> scalars{};
};

void measure_part(cpu::Context& context, const Geometry& geometry, const runtime::Part& part);
void measure_part(runtime::Accelerator& context, const Geometry& geometry,
                  const runtime::Part& part);

}  // namespace numkiln::expression
