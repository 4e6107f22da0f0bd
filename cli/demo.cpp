#include "cli/demo.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>

#include "cli/report.hpp"
#include "numkiln/error.hpp"
#include "numkiln/io.hpp"
#include "runtime/context.hpp"
#include "runtime/opencl/inventory.hpp"

namespace numkiln::cli {
namespace {

void print(const std::vector<Outcome>& outcomes, bool json) {
  std::vector<std::vector<std::string>> rows{
      {"operation", "device", "size", "time", "Gflop/s", "residual", "check"}};
  std::vector<Json> entries;
  for (const Outcome& outcome : outcomes) {
    const double gigaflops = outcome.flops > 0 ? outcome.flops / outcome.seconds / 1e9 : NAN;
    rows.push_back({outcome.operation, to_string(outcome.device), outcome.size,
                    format_seconds(outcome.seconds),
                    outcome.flops > 0 ? format_number(gigaflops) : "-",
                    format_number(outcome.residual), outcome.passed() ? "ok" : "FAILED"});
    entries.push_back(Json::object({{"operation", Json::string(outcome.operation)},
                                    {"device", Json::string(to_string(outcome.device))},
                                    {"size", Json::string(outcome.size)},
                                    {"seconds", Json::number(outcome.seconds)},
                                    {"gflops", Json::number(gigaflops)},
                                    {"residual", Json::number(outcome.residual)},
                                    {"ok", Json::boolean(outcome.passed())}}));
  }
  std::cout << (json ? Json::object({{"results", Json::list(entries)}}).text() + '\n'
                     : format_table(rows));
}

bool is_opencl(Device device) { return device.kind() == DeviceKind::kOpenCl; }

bool lacks_formulas(Device device) {
  return is_opencl(device) && !opencl::properties_of(device).runs_generated_kernels();
}

}  // namespace

double seconds_for(Device device, FunctionRef<void()> work) {
  constexpr std::size_t kRuns = 9;
  constexpr double kPatienceSeconds = 1;
  const auto context = runtime::open_context(device, nullptr);
  work();
  context->wait();
  std::vector<double> times;
  double total = 0;
  while (times.size() < kRuns && total < kPatienceSeconds) {
    const auto start = std::chrono::steady_clock::now();
    work();
    context->wait();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    total += times.back();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void run_demo(const DemoFlags& flags) {
  check_output_name(flags.picture);
  std::vector<Device> chosen = flags.device ? std::vector{Device::parse(*flags.device)} : devices();
  if (!flags.device) std::erase_if(chosen, lacks_formulas);
  // Only formulas have an OpenCL back end. Asked for alone on such a device, they say so.
  std::vector<Device> solvers = chosen;
  if (flags.formulas || !flags.device) std::erase_if(solvers, is_opencl);
  std::vector<Outcome> outcomes;
  if (flags.systems) demo_systems(flags, solvers, outcomes);
  if (flags.formulas) demo_formulas(chosen, outcomes);
  if (flags.neighbors) demo_neighbors(solvers, outcomes);
  if (flags.products) demo_products(solvers, outcomes);
  const Array picture = flags.radar ? demo_radar(solvers, outcomes) : Array();
  print(outcomes, flags.json);
  if (picture.size() > 0) {
    write(flags.picture, picture);
    std::cerr << "wrote the radar image to " << flags.picture << '\n';
  }
  if (!std::ranges::all_of(outcomes, &Outcome::passed))
    throw Error("demo: a result failed its check");
}

}  // namespace numkiln::cli
