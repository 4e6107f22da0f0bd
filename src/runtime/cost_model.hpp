#pragma once

// Fixed estimates behind `device="auto"` and the size of parts. They never depend on timings or on
// earlier calls, so the same call always runs on the same device and gives the same bits.

#include <cstdint>

#include "core/arithmetic.hpp"
#include "numkiln/device.hpp"

namespace numkiln::runtime {

/// A part that is staged: large enough to hide the latency of a transfer, and small enough that
/// the first and last ones, which nothing overlaps, are short. A memory limit may lower it.
std::int64_t staged_part_bytes();

struct Cost {
  double items = 0;
  double flops_per_item = 0;
  /// Of all inputs and outputs.
  double bytes_per_item = 0;
};

/// Of work on host arrays, with the transfers, once the device has started.
double seconds_on(DeviceKind kind, const Cost& cost, int cpu_cores);

/// Whether work on host arrays ends sooner on a GPU, its start and the transfers included.
bool gpu_is_faster(const Cost& cost, int cpu_cores);

/// The times of work that gives the same bits on every device.
struct Estimate {
  double cpu_seconds = 0;
  /// With the arrays on the GPU already.
  double gpu_seconds = 0;
  /// Of all inputs and results.
  double bytes = 0;
};

/// For work that takes one core `seconds`, of which `serial_seconds` cannot be shared.
double seconds_on_cores(double seconds, double serial_seconds, int cores);

double seconds_on(DeviceKind kind, const Estimate& estimate, int cpu_cores);

/// As `gpu_is_faster`, for such work. It counts the start of the GPU only after `expect_one_call`,
/// since otherwise many calls share it.
bool gpu_ends_sooner(const Estimate& estimate, int cpu_cores);

/// Says that the process will end after one call, as a command does.
void expect_one_call();

/// The most items in one part. `staged` parts pass through scratch memory; `observed` ones end with
/// a call of the progress callback.
std::int64_t items_per_part(const Cost& cost, bool staged, bool observed);

}  // namespace numkiln::runtime
