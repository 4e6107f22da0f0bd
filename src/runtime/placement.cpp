#include "runtime/placement.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/crew.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/pipeline.hpp"
#include "runtime/results.hpp"
#include "runtime/stage.hpp"

namespace numkiln::runtime {
namespace {

Device home_of(const Job& job) {
  if (job.inputs.empty()) return Device::cpu();
  const Input& first = job.inputs.front();
  for (const Input& input : job.inputs)
    require_one_device(job.name, first.name, first.array, input.name, input.array);
  return first.array.device();
}

Cost cost_of(const Job& job) {
  Cost cost{static_cast<double>(product(job.items)), job.flops_per_item, 0};
  for (const Input& input : job.inputs) {
    // Items that share an input, such as a table, share its cost.
    const auto distinct = static_cast<double>(without_repeats(input.array).size());
    cost.bytes_per_item +=
        static_cast<double>(size_of(input.dtype)) * distinct / std::max(cost.items, 1.0);
  }
  for (const Output& output : job.outputs) {
    cost.bytes_per_item += static_cast<double>(size_of(output.dtype)) *
                           static_cast<double>(product(trailing(output.shape, job.items.size())));
  }
  return cost;
}

/// Empty if the call need not wait for the work at home.
std::string_view reason_to_wait(const Job& job, const Execution& execution, bool is_remote) {
  if (is_remote) return "runs on another device";
  if (execution.progress) return "reports its progress";
  return job.summary.size > 0 ? "checks its outcome" : "";
}

/// Refuses a call that would wait for a captured stream, before any of its work is recorded.
void refuse_capture(const Job& job, const Context& home, std::string_view reason) {
  if (reason.empty() || !home.is_captured()) return;
  throw DeviceError(concat(job.name, ": a call that ", reason,
                           " must wait for the GPU, so it cannot be captured in a CUDA graph"));
}

std::vector<Array> prepare_results(const Job& job, const Execution& execution, Context& home) {
  for (const Input& input : job.inputs) home.adopt(input.array);
  std::vector<Array> results;
  results.reserve(job.outputs.size());
  for (const Output& output : job.outputs) {
    results.push_back(prepare_result(job, output, execution, home));
  }
  return results;
}

/// Each device takes a run of the parts.
std::vector<Array> run_on_several(const Job& job, const Execution& execution, Context& home) {
  /// So that the shares come near to what is meant.
  constexpr std::int64_t kLeastPartsOfMember = 16;
  const std::vector<Device>& devices = detail::chosen(execution.device).several;
  for (const Device device : devices) {
    if (!has_backend(job, device.kind())) refuse_device(job.name, device);
  }
  refuse_capture(job, home, "runs on several devices");
  const Crew crew(job.name, execution, devices);
  std::vector<Array> results = prepare_results(job, execution, home);
  const Cost cost = cost_of(job);
  const Parts parts(job.items, std::clamp<std::int64_t>(
                                   product(job.items) / (kLeastPartsOfMember * crew.size()), 1,
                                   items_per_part(cost, true, execution.progress != nullptr)));
  const std::vector<std::int64_t> starts = crew.share_out(
      parts.count(), [&](std::int64_t part) { return static_cast<double>(parts.first_item(part)); },
      [&](DeviceKind kind) { return seconds_on(kind, cost, cpu::core_count()); });

  // By their first items, so that they are merged in order.
  std::map<std::int64_t, std::vector<std::int64_t>> summaries;
  std::mutex mutex;
  Job shared = job;
  shared.summary.merge = [&](std::span<const std::int64_t> values, std::int64_t first_item) {
    const std::scoped_lock lock(mutex);
    summaries[first_item].assign(values.begin(), values.end());
  };
  crew.run(std::vector<std::int64_t>(devices.size(), 1), [&](const Crew::Task& task) {
    const std::unique_ptr<Context> own_home = open_context(home.device(), execution.stream);
    const auto member = static_cast<std::size_t>(task.member);
    Pipeline(shared, task.execution, *own_home, task.device)
        .run(parts, starts[member], starts[member + 1], results);
  });
  for (const auto& [first_item, values] : summaries) job.summary.merge(values, first_item);
  return results;
}

}  // namespace

std::vector<Array> run(const Job& job, const Execution& execution) {
  const Device home_device = home_of(job);
  const std::unique_ptr<Context> home = open_context(home_device, execution.stream);
  if (!detail::chosen(execution.device).several.empty())
    return run_on_several(job, execution, *home);
  const Device device = choose_device(job.name, execution.device, home_device, [&] {
    return has_backend(job, DeviceKind::kCuda) && gpu_is_faster(cost_of(job), cpu::core_count());
  });
  if (!has_backend(job, device.kind())) refuse_device(job.name, device);
  refuse_capture(job, *home, reason_to_wait(job, execution, device != home_device));
  Pipeline pipeline(job, execution, *home, device);
  std::vector<Array> results = prepare_results(job, execution, *home);
  const bool observed = execution.progress != nullptr;
  const bool staged = pipeline.needs_staging(results);
  const Parts parts(job.items, staged || observed ? items_per_part(cost_of(job), staged, observed)
                                                  : kMaxItemsPerPart);
  pipeline.run(parts, 0, parts.count(), results);
  return results;
}

void require_one_device(std::string_view name, std::string_view first_name, const Array& first,
                        std::string_view second_name, const Array& second) {
  if (first.device() == second.device()) return;
  throw DeviceError(concat(name, ": the inputs must be on one device, but ", first_name, " is on ",
                           first.device(), " and ", second_name, " is on ", second.device()));
}

Device one_device(std::string_view name, const DeviceChoice& choice, Device otherwise) {
  const detail::Chosen& chosen = detail::chosen(choice);
  if (chosen.several.empty()) return chosen.named.value_or(otherwise);
  throw ArgumentError(
      concat(name, ": device must be one device, but lists ", chosen.several.size()));
}

Device choose_device(std::string_view name, const DeviceChoice& choice, Device home,
                     FunctionRef<bool()> prefers_gpu) {
  // The costs come first, since looking for a GPU takes longer than a small job.
  if (detail::chosen(choice).is_automatic && home == Device::cpu() && prefers_gpu() &&
      !cuda::inventory().gpus.empty()) {
    return Device::cuda();
  }
  return one_device(name, choice, home);
}

void refuse_device(std::string_view name, Device device) {
  throw DeviceError(concat(name, ": this operation does not run on ", device));
}

std::unique_ptr<Context> open_remote_context(Device device, Device home, void* stream) {
  std::unique_ptr<Context> context = open_side_context(device);
  // Host arrays may still be being filled by work on the caller's stream.
  if (home == Device::cpu() && stream != nullptr) open_context(device, stream)->wait();
  return context;
}

}  // namespace numkiln::runtime
