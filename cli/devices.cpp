#include <iostream>

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/opencl/inventory.hpp"

namespace numkiln::cli {
namespace {

struct Description {
  /// For people, a line each.
  std::vector<std::string> details;
  std::vector<std::pair<std::string_view, Json>> members;
};

Description describe_cpu() {
  const int threads = cpu::thread_count();
  return {{concat(cpu::instruction_set(), ", ", threads, threads == 1 ? " thread" : " threads")},
          {{"instruction_set", Json::string(cpu::instruction_set())},
           {"threads", Json::integer(threads)}}};
}

Description describe(const cuda::Properties& gpu) {
  const std::string architecture = concat("sm_", gpu.capability);
  return {{concat(architecture, ", ", gpu.multiprocessors, " multiprocessors, ",
                  gpu.memory_bytes / kMiB, " MiB")},
          {{"architecture", Json::string(architecture)},
           {"multiprocessors", Json::integer(gpu.multiprocessors)},
           {"memory_bytes", Json::integer(gpu.memory_bytes)}}};
}

Description describe(const opencl::Properties& found) {
  const opencl::Platform& platform = found.platform;
  const auto yes_or_no = [](bool answer) { return answer ? "yes" : "no"; };
  const Shape work_items(found.max_work_items);
  return {{concat("platform: ", platform.name, ", by ", platform.vendor, ", ", platform.profile),
           concat("platform version: ", platform.version),
           concat("type: ", found.type, ", by ", found.vendor, ", ", found.profile),
           concat("version: ", found.version, ", driver ", found.driver_version),
           concat("available: ", yes_or_no(found.available),
                  "; compiler: ", yes_or_no(found.has_compiler),
                  "; double precision: ", yes_or_no(found.has_double)),
           concat("compute units: ", found.compute_units),
           concat("work items: ", work_items.size(), " dimensions, up to ", work_items, ", ",
                  found.max_work_group, " in a group"),
           concat("memory: ", found.memory_bytes / kMiB, " MiB, ", found.max_buffer_bytes / kMiB,
                  " MiB in one buffer, ", found.local_memory_bytes / kKiB, " KiB local")},
          {{"platform", Json::object({{"name", Json::string(platform.name)},
                                      {"vendor", Json::string(platform.vendor)},
                                      {"version", Json::string(platform.version)},
                                      {"profile", Json::string(platform.profile)}})},
           {"type", Json::string(found.type)},
           {"vendor", Json::string(found.vendor)},
           {"version", Json::string(found.version)},
           {"driver_version", Json::string(found.driver_version)},
           {"profile", Json::string(found.profile)},
           {"available", Json::boolean(found.available)},
           {"compiler", Json::boolean(found.has_compiler)},
           {"double_precision", Json::boolean(found.has_double)},
           {"compute_units", Json::integer(found.compute_units)},
           {"max_work_items", Json::integers(work_items)},
           {"max_work_group", Json::integer(found.max_work_group)},
           {"memory_bytes", Json::integer(found.memory_bytes)},
           {"max_buffer_bytes", Json::integer(found.max_buffer_bytes)},
           {"local_memory_bytes", Json::integer(found.local_memory_bytes)}}};
}

Description describe(Device device) {
  switch (device.kind()) {
    case DeviceKind::kCuda: return describe(cuda::inventory().gpus.at(device.index()));
    case DeviceKind::kOpenCl: return describe(opencl::properties_of(device));
    default: return describe_cpu();
  }
}

}  // namespace

void list_devices(bool json) {
  std::vector<std::pair<std::string_view, std::string>> missing;
  if (cuda::inventory().gpus.empty()) missing.emplace_back("cuda", cuda::inventory().why_none);
  if (opencl::inventory().devices.empty())
    missing.emplace_back("opencl", opencl::inventory().why_none);

  std::vector<std::vector<std::string>> rows;
  std::vector<Json> entries;
  for (const Device device : devices()) {
    Description description = describe(device);
    rows.push_back({to_string(device), name_of(device)});
    for (const std::string& line : description.details) rows.push_back({"", concat("  ", line)});
    description.members.insert(
        description.members.begin(),
        {{"device", Json::string(to_string(device))}, {"name", Json::string(name_of(device))}});
    entries.push_back(Json::object(description.members));
  }
  if (!json) {
    std::cout << format_table(rows);
    for (const auto& [kind, reason] : missing)
      std::cerr << "no " << kind << " device: " << reason << '\n';
    return;
  }
  std::vector<std::pair<std::string_view, Json>> reasons;
  reasons.reserve(missing.size());
  for (const auto& [kind, reason] : missing) reasons.emplace_back(kind, Json::string(reason));
  std::cout
      << Json::object({{"devices", Json::list(entries)}, {"missing", Json::object(reasons)}}).text()
      << '\n';
}

}  // namespace numkiln::cli
