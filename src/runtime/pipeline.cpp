#include "runtime/pipeline.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/placement.hpp"
#include "runtime/stage.hpp"

namespace numkiln::runtime {
namespace {

/// While the host packs one part, a second is being sent and a third computed or fetched.
constexpr std::int64_t kPartsInFlight = 3;

}  // namespace

Pipeline::Pipeline(const Job& job, const Execution& execution, Context& home, Device device)
    : job_(job), execution_(execution), home_(home) {
  if (device == home.device()) return;
  workers_.push_back(open_remote_context(device, home.device(), execution.stream));
}

bool Pipeline::needs_staging(std::span<const Array> results) {
  const Context& first = worker(0);
  const auto input_fits = [&](const Input& in) { return is_usable(first, in.array, in.dtype); };
  const auto result_fits = [&](const Array& out) { return is_usable(first, out, out.dtype()); };
  return !std::ranges::all_of(job_.inputs, input_fits) ||
         !std::ranges::all_of(results, result_fits);
}

void Pipeline::run(const Parts& parts, std::int64_t begin, std::int64_t end,
                   std::span<const Array> results) {
  const bool observed = execution_.progress != nullptr;
  const std::int64_t count = end - begin;
  const std::int64_t depth = std::min(workers_.empty() ? 1 : kPartsInFlight, count);
  const auto items_in = [&](std::int64_t done) {
    return static_cast<double>(parts.first_item(begin + done) - parts.first_item(begin));
  };
  std::vector<Stage> stages;
  stages.reserve(static_cast<std::size_t>(depth));
  while (std::ssize(stages) < depth) stages.emplace_back(job_, home_, worker(stages.size()));

  for (std::int64_t next = 0; depth > 0 && next < count + depth; ++next) {
    const auto slot = static_cast<std::size_t>(next % depth);
    if (next >= depth) {
      stages[slot].finish();
      if (observed) report(worker(slot), items_in(next - depth + 1) / items_in(count));
    }
    if (next < count) stages[slot].start(parts, begin + next, results);
  }
  if (observed && depth == 0) report(home_, 1);
}

Context& Pipeline::worker(std::size_t slot) {
  if (workers_.empty()) return home_;
  if (slot == workers_.size()) workers_.push_back(open_side_context(workers_[0]->device()));
  return *workers_[slot];
}

void Pipeline::report(Context& context, double share) const {
  context.wait();
  if (!execution_.progress(share)) throw CancelledError(concat(job_.name, ": cancelled"));
}

}  // namespace numkiln::runtime
