#include "runtime/cpu/processor.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "runtime/cpu/simd.hpp"

namespace numkiln::cpu {

std::string processor_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

int core_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

std::string instruction_set() {
  const std::int64_t best = hwy::SupportedAndGeneratedTargets().front();
  if (best == HWY_AVX3) return "AVX-512";
  if (best == HWY_SCALAR || best == HWY_EMU128) return "baseline";
  return hwy::TargetName(best);
}

}  // namespace numkiln::cpu
