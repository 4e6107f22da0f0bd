#include <algorithm>
#include <chrono>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "core/arithmetic.hpp"
#include "core/function_ref.hpp"
#include "linalg/flops.hpp"
#include "numkiln/numkiln.hpp"
#include "runtime/context.hpp"
#include "workloads/linear_systems.hpp"

namespace numkiln::cli {
namespace {

constexpr DType kType = DType::kComplex64;

struct Outcome {
  std::string operation;
  Device device;
  std::string size;
  double seconds;
  double flops;
  double residual;

  [[nodiscard]] bool passed() const { return residual < workloads::residual_limit(kType); }
};

/// The median of a few runs, after one that compiles and warms up.
double seconds_for(Device device, FunctionRef<void()> work) {
  constexpr std::size_t kRuns = 9;
  constexpr double kPatienceSeconds = 1;
  const auto context = runtime::open_context(device, nullptr);
  work();
  context->wait();
  std::vector<double> times;
  for (double total = 0; times.size() < kRuns && total < kPatienceSeconds; total += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    work();
    context->wait();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void demo_systems(const workloads::SystemsSpec& spec, const std::vector<Device>& devices,
                  std::vector<Outcome>& outcomes) {
  const workloads::LinearSystems systems = workloads::make_systems(spec);
  const std::string size =
      concat(spec.batch, " x order ", spec.order, ", ", spec.right_hand_sides, " rhs");
  const auto batch = static_cast<double>(spec.batch);
  const double factor_flops = batch * linalg::factor_flops(kType, spec.order);
  const double substitute_flops =
      batch * linalg::substitute_flops(kType, spec.order, spec.right_hand_sides);
  const auto residual_of = [&](const Array& x) {
    return workloads::largest_residual(systems, asarray(x, Device::cpu()));
  };

  for (const Device device : devices) {
    const Array a = asarray(systems.a, device);
    const Array b = asarray(systems.b, device);
    Array x;
    LuFactorsWithInfo factors;
    const double solving = seconds_for(device, [&] { x = solve_ex(a, b).x; });
    outcomes.push_back(
        {"solve", device, size, solving, factor_flops + substitute_flops, residual_of(x)});

    const double factoring = seconds_for(device, [&] { factors = lu_factor_ex(a); });
    const double substituting =
        seconds_for(device, [&] { x = lu_solve_ex(factors.lu, factors.pivots, b).x; });
    // The solution made with the factors checks them too.
    const double residual = residual_of(x);
    outcomes.push_back({"lu_factor", device, size, factoring, factor_flops, residual});
    outcomes.push_back({"lu_solve", device, size, substituting, substitute_flops, residual});
  }
}

std::vector<std::int64_t> batches_for(const DemoFlags& flags) {
  if (flags.batch) return {*flags.batch};
  constexpr std::int64_t kLargeBatch = 200'000;
  constexpr std::int64_t kMostElements = 16 * kMiB;
  const std::int64_t large =
      std::min(kLargeBatch, kMostElements / (flags.order * (flags.order + flags.right_hand_sides)));
  if (large <= 2) return {2};
  return {2, large};
}

void print(const std::vector<Outcome>& outcomes, bool json) {
  std::vector<std::vector<std::string>> rows{
      {"operation", "device", "size", "time", "Gflop/s", "residual", "check"}};
  std::vector<Json> entries;
  for (const Outcome& outcome : outcomes) {
    const double gigaflops = outcome.flops / outcome.seconds / 1e9;
    rows.push_back({outcome.operation, to_string(outcome.device), outcome.size,
                    format_seconds(outcome.seconds), format_number(gigaflops),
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

}  // namespace

void run_demo(const DemoFlags& flags) {
  const std::vector<Device> chosen =
      flags.device ? std::vector{Device::parse(*flags.device)} : devices();
  std::vector<Outcome> outcomes;
  for (const std::int64_t batch : batches_for(flags)) {
    demo_systems({kType, batch, flags.order, flags.right_hand_sides}, chosen, outcomes);
  }
  print(outcomes, flags.json);
  if (!std::ranges::all_of(outcomes, &Outcome::passed))
    throw Error("demo: a result failed its check");
}

}  // namespace numkiln::cli
