#include "runtime/memory_limit.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::runtime {
namespace {

constexpr std::int64_t kUnlimited = std::int64_t{1} << 60;
constexpr std::int64_t kLeastLimit = kMiB;
/// A few queues each hold a few pieces of scratch, in the half of the limit that no budget takes.
constexpr std::int64_t kScratchesInLimit = 32;

std::atomic<std::int64_t> chosen_limit{0};
std::atomic<bool> cpu_is_bound{false};

std::int64_t limit_in_environment() {
  const auto text = environment("NUMKILN_DEVICE_MEMORY");
  if (!text) return kUnlimited;
  const std::optional<std::int64_t> bytes = parse_bytes(*text);
  if (bytes && *bytes >= kLeastLimit) return *bytes;
  throw ArgumentError(
      concat("NUMKILN_DEVICE_MEMORY must be a size of 1M or more, such as 500M or 8G, but is '",
             *text, "'"));
}

}  // namespace

std::int64_t memory_limit() {
  std::int64_t limit = chosen_limit;
  if (limit == 0) chosen_limit = limit = limit_in_environment();
  return limit;
}

void set_memory_limit(std::int64_t bytes, bool binds_cpu) {
  chosen_limit = std::clamp<std::int64_t>(bytes, 0, kUnlimited);
  cpu_is_bound = binds_cpu;
}

std::optional<std::int64_t> parse_bytes(std::string_view text) {
  std::string letters;
  for (const char letter : text)
    letters += static_cast<char>(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
  letters.erase(0, letters.find_first_not_of(' '));
  double number = 0;
  const char* const end = letters.data() + letters.size();
  const auto [stop, error] = std::from_chars(letters.data(), end, number, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
  std::string unit(stop, end);
  std::erase(unit, ' ');
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    if (unit == prefix || unit == prefix + "B" || (!prefix.empty() && unit == prefix + "IB")) {
      return static_cast<std::int64_t>(std::min(number, static_cast<double>(kUnlimited)));
    }
    number *= kKiB;
  }
  return std::nullopt;
}

bool has_budget(Device device) { return device != Device::cpu() || cpu_is_bound; }

std::int64_t budget_of(Device device) {
  if (!has_budget(device)) return kUnlimited;
  const std::int64_t budget = memory_limit() / 2;
  if (device.kind() != DeviceKind::kCuda) return budget;
  const std::vector<cuda::Properties>& gpus = cuda::inventory().gpus;
  // Opening a GPU that is absent gives the error.
  if (device.index() < 0 || device.index() >= std::ssize(gpus)) return budget;
  return std::min(budget, gpus[static_cast<std::size_t>(device.index())].memory_bytes / 4 * 3);
}

std::int64_t scratch_bytes(std::int64_t wanted) {
  return std::min(wanted, memory_limit() / kScratchesInLimit);
}

std::string out_of_memory_on(Device device, std::int64_t bytes) {
  const bool is_limited = device != Device::cpu() && memory_limit() < kUnlimited;
  return concat(
      device, ": out of memory for ", bytes, " bytes",
      is_limited ? concat(", with NUMKILN_DEVICE_MEMORY at ", memory_limit(), " bytes") : "");
}

}  // namespace numkiln::runtime
