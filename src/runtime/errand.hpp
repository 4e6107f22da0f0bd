#pragma once

// Placement for work that does not split into independent items, such as building a tree.

#include <optional>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "numkiln/execution.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cuda/context.hpp"

namespace numkiln::runtime {

/// One call whose arrays go whole to the CPU or a CUDA GPU, and whose results come back.
class Errand {
 public:
  /// `home` is where the results belong, and `worker` where the work runs.
  Errand(std::string_view name, const Execution& execution, Device home, Device worker);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  [[nodiscard]] Context& worker() const { return remote_ ? *remote_ : *home_; }

  /// Calls `work` with the worker's cpu::Context or cuda::Context.
  template <class Work>
  [[nodiscard]] decltype(auto) run(const Work& work) const {
    if (worker().device() == Device::cpu()) return work(static_cast<cpu::Context&>(worker()));
    return work(static_cast<cuda::Context&>(worker()));
  }

  /// The elements on the worker, row-major and aligned: the array itself if that is so already.
  [[nodiscard]] Array bring(const Array& array, DType dtype) const;
  /// The same, but never the array itself.
  [[nodiscard]] Array bring_copy(const Array& array, DType dtype) const;

  /// The same for a matrix, with any strides: the array itself if the worker can address it.
  [[nodiscard]] Array bring_strided(const Array& matrix, DType dtype) const;

  /// Adds a result, and returns the row-major array on the worker that is to be filled for it.
  /// The reference lasts until the next is added. `out` is the caller's array for it.
  const Array& add_result(DType dtype, const Shape& shape, const std::optional<Array>& out = {});
  /// The same for a result that kernels write once and never read. It may be on the host.
  void* add_write_only_result(DType dtype, const Shape& shape);

  /// Whether work should go in parts, each ended by `end_part`: for a progress callback, or so that
  /// a long wait for a GPU can be interrupted. What is queued cannot be taken back.
  [[nodiscard]] bool wants_parts(FunctionRef<double()> seconds) const;
  /// Waits for the queued work, and tells the progress callback, if there is one. It may cancel.
  void end_part(double share) const;
  /// The same, but without a callback it does not wait.
  void report(double share) const {
    if (execution_.progress) end_part(share);
  }

  /// The results, at home, in the order in which they were added.
  std::vector<Array> finish();

 private:
  struct Delivery {
    Array from;
    Array to;
  };

  [[nodiscard]] Array upload(const Array& host, DType dtype) const;
  void download() const;

  std::string_view name_;
  const Execution& execution_;
  std::unique_ptr<Context> home_;
  /// Null if the work runs at home.
  std::unique_ptr<Context> remote_;
  std::vector<Array> results_;
  std::vector<Delivery> deliveries_;
};

/// For a stage of a call, from one share of it to another. Its results are the library's own.
Execution within(const Execution& whole, double from, double to);

}  // namespace numkiln::runtime
