// Times every sensible Tuning of a task on the GPU, and prints the present one and the best for
// each type and order. The tables in src/linalg/cuda/tuning.cpp are made from this.
//
// usage: tune_solve TASK[,TASK...] ORDER...      All timings go to standard error.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "linalg/cuda/plan.hpp"
#include "numkiln/numkiln.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/cuda/context.hpp"
#include "tuning_candidates.hpp"
#include "workloads/random.hpp"

namespace numkiln::linalg {
namespace {

/// Far beyond the caches.
constexpr std::int64_t kInputBytes = 256 * kMiB;
/// Large orders get more, so that they fill the card several times.
constexpr std::int64_t kFewestSystems = 1056;

struct Work {
  std::string_view name;
  Task task;
  bool has_b = false;
  int tallness = 1;
};

constexpr Work kWorks[] = {
    {"solve", {}, true},
    {"positive", {.method = Method::kCholesky}, true},
    {"lu_factor", {.writes_factors = true}},
    {"lu_solve", {.factors = false}, true},
    {"cholesky", {.method = Method::kCholesky, .writes_factors = true}},
    {"cholesky_solve", {.method = Method::kCholesky, .factors = false}, true},
    {"inv", {.inverts = true}},
    {"slogdet", {.finds_determinant = true}},
    {"lstsq", {.method = Method::kQr}, true},
    {"tall", {.method = Method::kQr}, true, 2},
};

/// Memory of one type that all trials share.
struct Memory {
  Array numbers;
  Array results;
  Array pivots;
};

class Trial {
 public:
  Trial(cuda::Context& context, const Memory& memory, const Work& work, int order)
      : context_(context), name_(concat(work.name, " ", memory.numbers.dtype(), " ", order)) {
    const Task& task = work.task;
    const DType dtype = memory.numbers.dtype();
    const std::int64_t rows = std::int64_t{work.tallness} * order;
    const std::int64_t size = rows * order;
    const std::int64_t count =
        std::max(kInputBytes / size_of(dtype) / (size + rows) / 4 * 4, kFewestSystems);
    const auto batch = [&](const Array& from, std::int64_t height, std::int64_t width,
                           std::int64_t offset = 0) {
      return detail::ArrayAccess::view(from, {count, height, width}, {height * width, width, 1},
                                       offset);
    };
    runtime::Part part;
    part.items = {count};
    part.inputs = {batch(memory.numbers, rows, order), batch(memory.numbers, rows, 1, count * size),
                   batch(memory.pivots, order, 1)};
    const std::int64_t height = task.finds_determinant ? 1 : order;
    part.outputs = {batch(memory.results, height, work.has_b ? 1 : height),
                    batch(memory.pivots, order, 1), batch(memory.results, 1, 1, count)};
    const auto role = [](bool is_used, int place) { return is_used ? place : -1; };
    problem_ = describe(part, task,
                        {.b = role(work.has_b, 1),
                         .given_pivots = 2,
                         .x = role(work.has_b || task.inverts, 0),
                         .factors = role(task.writes_factors, 0),
                         .pivots = role(task.writes_factors, 1),
                         .sign = role(task.finds_determinant, 0),
                         .logarithm = role(task.finds_determinant, 2)});
    tunings_ = candidates_for(problem_);
    const Tuning present = tuning_for(problem_);
    std::erase_if(tunings_,
                  [&](const Tuning& other) { return text_of(other) == text_of(present); });
    tunings_.insert(tunings_.begin(), present);
  }

  [[nodiscard]] const std::vector<Tuning>& tunings() const { return tunings_; }

  /// A first launch compiles.
  void launch(const Tuning& tuning) const {
    const auto plan = [&](const auto& own) {
      return plan_launch(problem_, context_.properties(), own);
    };
    run_on_cuda(context_, problem_, std::visit(plan, tuning));
  }

  void report() const {
    std::vector<std::pair<double, std::string>> lines;
    for (const Tuning& tuning : tunings_) {
      const double time = nanoseconds(tuning);
      lines.emplace_back(time, concat(text_of(tuning), " ", static_cast<float>(time), " ns"));
      std::fputs(concat(name_, " ", lines.back().second, "\n").c_str(), stderr);
    }
    std::puts(
        concat(name_, " ", lines[0].second, ", best ", std::ranges::min(lines).second).c_str());
  }

 private:
  /// For one system: the best of a few rounds of launches queued back to back.
  [[nodiscard]] double nanoseconds(const Tuning& tuning) const {
    const int launches =
        problem_.systems.order <= (problem_.task.method == Method::kQr ? 16 : 64) ? 12 : 2;
    std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
    for (int round = 0; round < 2; ++round) {
      context_.wait();
      const auto start = std::chrono::steady_clock::now();
      for (int repeat = 0; repeat < launches; ++repeat) launch(tuning);
      context_.wait();
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count() / launches / problem_.systems.count;
  }

  cuda::Context& context_;
  std::string name_;
  Problem problem_{};
  std::vector<Tuning> tunings_;
};

/// A Cholesky factorisation that fails takes as long as one that does not, so any numbers do.
Memory make_memory(cuda::Context& context, DType dtype, std::int64_t largest_order) {
  constexpr std::int64_t kPeriod = 1'000'003;
  const std::int64_t periods =
      ceil_div(std::max(kInputBytes / size_of(dtype),
                        kFewestSystems * 2 * largest_order * (largest_order + 1)),
               kPeriod);
  workloads::Random random(1);
  const Array period =
      asarray(workloads::uniform_array(dtype, {kPeriod}, 0, 1, random), context.device());
  Memory memory{context.allocate(dtype, {periods, kPeriod}),
                context.allocate(dtype, {periods, kPeriod}),
                context.allocate(DType::kInt32, {periods, kPeriod})};
  context.copy(broadcast_to(period, {periods, kPeriod}), memory.numbers);
  context.zero(memory.pivots);
  return memory;
}

void tune(cuda::Context& context, std::string_view names, const std::vector<int>& orders) {
  std::vector<Memory> memories;
  std::vector<Trial> trials;
  for (const DType dtype :
       {DType::kFloat32, DType::kFloat64, DType::kComplex64, DType::kComplex128}) {
    memories.push_back(make_memory(context, dtype, std::ranges::max(orders)));
    for (const Work& work : kWorks) {
      if (concat(",", names, ",").find(concat(",", work.name, ",")) == std::string::npos) continue;
      for (const int order : orders) trials.emplace_back(context, memories.back(), work, order);
    }
  }
  std::vector<std::pair<const Trial*, Tuning>> runs;
  for (const Trial& trial : trials) {
    for (const Tuning& tuning : trial.tunings()) runs.emplace_back(&trial, tuning);
  }
  cpu::run_tasks(std::ssize(runs),
                 [&](std::int64_t run) { runs[run].first->launch(runs[run].second); });
  for (const Trial& trial : trials) trial.report();
}

}  // namespace
}  // namespace numkiln::linalg

int main(int count, char** arguments) try {
  using namespace numkiln;
  std::vector<int> orders;
  for (int index = 2; index < count; ++index) {
    orders.push_back(parse_integer<int>(arguments[index]).value_or(0));
  }
  if (orders.empty() || std::ranges::min(orders) < 1) {
    std::fputs("usage: tune_solve TASK[,TASK...] ORDER...\ntasks:", stderr);
    for (const linalg::Work& work : linalg::kWorks)
      std::fputs(concat(" ", work.name).c_str(), stderr);
    std::fputs("\n", stderr);
    return 2;
  }
  const auto context = runtime::open_context(Device::cuda(), nullptr);
  linalg::tune(static_cast<cuda::Context&>(*context), arguments[1], orders);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tune_solve: %s\n", error.what());
  return 1;
}
