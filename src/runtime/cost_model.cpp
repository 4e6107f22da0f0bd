#include "runtime/cost_model.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/job.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::runtime {
namespace {

// Round figures for a server of today; only their ratios matter.
constexpr double kCoreFlopsPerSecond = 30e9;
constexpr double kCoreBytesPerSecond = 8e9;
constexpr double kHostBytesPerSecond = 80e9;
constexpr double kGpuFlopsPerSecond = 2e12;
constexpr double kTransferBytesPerSecond = 25e9;
// Creating a context and loading a kernel.
constexpr double kGpuStartSeconds = 0.3;

// Sending, fetching and waiting, however little moves.
constexpr double kRoundTripSeconds = 20e-6;
// Handing work to the other cores, and waiting for the last.
constexpr double kSharingSeconds = 25e-6;

std::atomic<bool> ends_after_one_call{false};

// A part between two reports of progress: about 0.1 s of one core.
constexpr double kObservedPartFlops = 2e9;
constexpr double kObservedPartBytes = 256.0 * kMiB;
// About as long on a GPU, where a part cannot be interrupted. Only shared inputs reach it.
constexpr double kStagedPartFlops = 5e11;
// Fewer items than this would leave most cores, or most of a GPU, idle.
constexpr double kMinObservedItems = 256;

}  // namespace

std::int64_t staged_part_bytes() { return scratch_bytes(16 * kMiB); }

double seconds_on(DeviceKind kind, const Cost& cost, int cpu_cores) {
  const double flops = cost.items * cost.flops_per_item;
  const double bytes = cost.items * cost.bytes_per_item;
  const double memory_seconds =
      bytes / std::min(cpu_cores * kCoreBytesPerSecond, kHostBytesPerSecond);
  if (kind == DeviceKind::kCpu)
    return std::max(flops / (cpu_cores * kCoreFlopsPerSecond), memory_seconds);
  // The cores also copy everything through pinned memory.
  return std::max({flops / kGpuFlopsPerSecond, bytes / kTransferBytesPerSecond, memory_seconds});
}

bool gpu_is_faster(const Cost& cost, int cpu_cores) {
  return kGpuStartSeconds + seconds_on(DeviceKind::kCuda, cost, cpu_cores) <
         seconds_on(DeviceKind::kCpu, cost, cpu_cores);
}

double seconds_on_cores(double seconds, double serial_seconds, int cores) {
  return std::min(seconds, kSharingSeconds + serial_seconds + (seconds - serial_seconds) / cores);
}

double seconds_on(DeviceKind kind, const Estimate& estimate, int cpu_cores) {
  if (kind == DeviceKind::kCpu) return estimate.cpu_seconds;
  const double transfer_seconds =
      estimate.bytes / std::min(cpu_cores * kCoreBytesPerSecond, kTransferBytesPerSecond);
  return kRoundTripSeconds + transfer_seconds + estimate.gpu_seconds;
}

bool gpu_ends_sooner(const Estimate& estimate, int cpu_cores) {
  const double start_seconds = ends_after_one_call ? kGpuStartSeconds : 0;
  return start_seconds + seconds_on(DeviceKind::kCuda, estimate, cpu_cores) < estimate.cpu_seconds;
}

void expect_one_call() { ends_after_one_call = true; }

std::int64_t items_per_part(const Cost& cost, bool staged, bool observed) {
  const double bytes = std::max(cost.bytes_per_item, 1.0);
  const double flops = std::max(cost.flops_per_item, 1.0);
  double limit = kMaxItemsPerPart;
  if (observed) {
    limit = std::max(std::min(kObservedPartFlops / flops, kObservedPartBytes / bytes),
                     kMinObservedItems);
  }
  if (staged) {
    limit = std::min({limit, static_cast<double>(staged_part_bytes()) / bytes,
                      std::max(kStagedPartFlops / flops, kMinObservedItems)});
  }
  return std::max<std::int64_t>(static_cast<std::int64_t>(limit), 1);
}

}  // namespace numkiln::runtime
