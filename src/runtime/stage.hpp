#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "runtime/context.hpp"
#include "runtime/job.hpp"
#include "runtime/parts.hpp"

namespace numkiln::runtime {

/// Takes one part at a time from `home`, where the caller's arrays live, through a back end on
/// `worker`, and back. The two may be the same context.
class Stage {
 public:
  Stage(const Job& job, Context& home, Context& worker) : job_(job), home_(home), worker_(worker) {}

  /// Queues a part. The one before it must be finished.
  void start(const Parts& parts, std::int64_t index, std::span<const Array> results);

  /// Completes the part that was started, waiting only if the host has to read something.
  void finish();

 private:
  struct Delivery {
    Array fetched;
    Array destination;
  };

  [[nodiscard]] bool is_remote() const { return &home_ != &worker_; }
  Array bring(const Input& input, Array part);
  Array transfer(const Array& array, DType dtype);
  void deliver(const Array& fetched, const Array& destination);

  const Job& job_;
  Context& home_;
  Context& worker_;
  std::map<const Input*, Array> shared_inputs_;
  std::vector<Delivery> deliveries_;
  Array summary_;
  std::int64_t first_item_ = 0;
};

/// Whether a back end on `context` can use the array where it lies.
inline bool is_usable(const Context& context, const Array& array, DType dtype) {
  return array.device() == context.device() && array.dtype() == dtype && context.can_address(array);
}

/// Whether the job has a back end for this kind of device.
bool has_backend(const Job& job, DeviceKind kind);

}  // namespace numkiln::runtime
