#pragma once

// Placement on several devices at once, and on several queues of one, whose copies then run beside
// each other's kernels.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "numkiln/execution.hpp"

namespace numkiln::runtime {

/// The members are the devices of a list, in its order. Who does what never depends on timings, so
/// the same call gives the same bits.
class Crew {
 public:
  struct Task {
    int member;
    /// Among the member's tasks.
    std::int64_t index;
    Device device;
    /// For the task's errand. It tells the caller's callback of the task's progress.
    const Execution& execution;
  };

  /// Throws if a device is absent. Work on `execution.stream` is complete on return.
  Crew(std::string_view name, const Execution& execution, std::vector<Device> devices);

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] int size() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] Device device(int member) const {
    return devices_[static_cast<std::size_t>(member)];
  }

  /// How many of a member's tasks run at once.
  [[nodiscard]] int queues(int member) const;
  /// The memory that all of those may hold together.
  [[nodiscard]] std::int64_t budget(int member) const;

  /// Over all listings of a device, if the members have so many tasks.
  [[nodiscard]] int tasks_at_once(Device device, const std::vector<std::int64_t>& counts) const;

  /// Where the share of each member starts, and then `count`. `cost_before(i)` is the cost of the
  /// items before the i-th, and `seconds(kind)` the time that a device would take for all.
  [[nodiscard]] std::vector<std::int64_t> share_out(std::int64_t count,
                                                    FunctionRef<double(std::int64_t)> cost_before,
                                                    FunctionRef<double(DeviceKind)> seconds) const;

  /// Runs `counts[member]` tasks on each member, started in their order, on other threads. An error
  /// lets no more start, and is thrown when the others have ended.
  void run(const std::vector<std::int64_t>& counts, FunctionRef<void(const Task&)> work) const;

 private:
  [[nodiscard]] std::int64_t listings_of(Device device) const;

  std::string_view name_;
  const Execution& execution_;
  std::vector<Device> devices_;
};

/// Whether work on host arrays, which would take `bytes` of a device, is more than its budget.
bool must_stream(Device home, Device worker, FunctionRef<double()> bytes);

/// Who does the work of an errand: one device, or else a crew, for which the CPU cuts it up.
struct Workers {
  /// The CPU, if there is a crew.
  Device device;
  std::vector<Device> crew{};

  [[nodiscard]] std::optional<Crew> hire(std::string_view name, const Execution& execution) const {
    return crew.empty() ? std::nullopt : std::make_optional<Crew>(name, execution, crew);
  }
};

/// There is a crew for a list of devices, and for work that must stream. `prefers_gpu` is as in
/// `choose_device`.
Workers choose_workers(std::string_view name, const DeviceChoice& choice, Device home,
                       FunctionRef<bool()> prefers_gpu, FunctionRef<double()> bytes);

}  // namespace numkiln::runtime
