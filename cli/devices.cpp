#include <iostream>

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/cuda/runtime.hpp"

namespace numkiln::cli {

void list_devices(bool json) {
  std::vector<std::vector<std::string>> rows{{"device", "name", "details"}};
  std::vector<Json> entries;

  const int threads = cpu::thread_count();
  rows.push_back(
      {"cpu", cpu::processor_name(),
       concat(cpu::instruction_set(), ", ", threads, threads == 1 ? " thread" : " threads")});
  entries.push_back(Json::object({{"device", Json::string("cpu")},
                                  {"name", Json::string(cpu::processor_name())},
                                  {"instruction_set", Json::string(cpu::instruction_set())},
                                  {"threads", Json::integer(threads)}}));

  const cuda::Inventory& found = cuda::inventory();
  int index = 0;
  for (const cuda::Properties& gpu : found.gpus) {
    const std::string device = to_string(Device::cuda(index++));
    const std::string architecture = concat("sm_", gpu.capability);
    rows.push_back({device, gpu.name,
                    concat(architecture, ", ", gpu.multiprocessors, " multiprocessors, ",
                           gpu.memory_bytes / kMiB, " MiB")});
    entries.push_back(Json::object({{"device", Json::string(device)},
                                    {"name", Json::string(gpu.name)},
                                    {"architecture", Json::string(architecture)},
                                    {"multiprocessors", Json::integer(gpu.multiprocessors)},
                                    {"memory_bytes", Json::integer(gpu.memory_bytes)}}));
  }
  std::vector<std::pair<std::string_view, Json>> missing;
  if (found.gpus.empty()) missing.emplace_back("cuda", Json::string(found.why_none));

  if (json) {
    std::cout << Json::object(
                     {{"devices", Json::list(entries)}, {"missing", Json::object(missing)}})
                     .text()
              << '\n';
    return;
  }
  std::cout << format_table(rows);
  if (found.gpus.empty()) std::cerr << "no cuda device: " << found.why_none << '\n';
}

}  // namespace numkiln::cli
